#!/usr/bin/env bash
# The recipe for Meson, also with its LTO option, and its compiler checks.
source "$(dirname "$0")/recipe.sh"
command -v meson >/dev/null || skip "Meson is not installed"

cat >meson.build <<'END'
project('app', 'c')
compiler = meson.get_compiler('c')
assert(compiler.has_argument('-Wconversion') and not compiler.has_argument('-Wno-such-warning'))
assert(compiler.has_function('strlen') and not compiler.has_function('no_such_function'))
executable('app', 'main.c', link_with: static_library('voices', 'limit.c', 'mixer.c', 'waves.c'))
END
run_recipe Meson
assert_optimised out/app

run_recipe Meson 's/meson setup/meson configure -Db_lto=true/'
assert_optimised out/app

CC=clang CC_LD=lld CFLAGS="-flto=thin $(thinprof flags --compile --compiler clang --profile app.prof)" \
    LDFLAGS="-flto=thin $(thinprof flags --link --compiler clang --profile app.prof)" \
    meson setup with-flags >"$work/log" || fail "$(<"$work/log")"
