#!/usr/bin/env bash
# With a real profile of the current source, matching changes no byte of the program.
source "$(dirname "$0")/../lib.sh"
example=$here/../../../tools/example

# build OUTPUT BUILD_OPTION...
build() {
    local flags
    mapfile -t flags < <(thinprof flags --compile --link --lines --compiler clang "${@:2}")
    clang -O2 -flto=thin -fuse-ld=lld -g -fdebug-info-for-profiling "${flags[@]}" "$example"/*.c -o "$1"
}

build recorded --summaries profiled
build off --profile "$example/synth.prof" --no-match-stale
build on --profile "$example/synth.prof"
build based --profile "$example/synth.prof" --baseline profiled
cmp off on || fail "matching changed the program"
cmp off based || fail "matching with a baseline changed the program"
! cmp -s off recorded || fail "the profile had no effect"
