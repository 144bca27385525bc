#!/usr/bin/env bash
# Functions without samples, without debug information, or in a file that opts out.
source "$(dirname "$0")/build.sh"

print_function() { printf '%s(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' "$1"; }
{
    print_function '__attribute__((nodebug, noinline)) void blind'
    print_function '__attribute__((nodebug)) void blind_inlinee'
    for name in zero listed unlisted; do print_function "void $name"; done
    cat <<'END'
void optout(int), exact(int);
void caller(int x, int y, int z) {
    blind_inlinee(x);
    optout(y);
    exact(z);
}
END
} >main.c
print_function 'void optout' >optout.c
print_function 'void exact' >exact.c
print_function 'void never' >>exact.c
cat >profile <<'END'
blind:20000:10000
 1: 10000
 2: 9000
 4: 1000
zero:0:0
 1: 0
 2: 0
optout:20000:10000
 1: 10000
 2: 9000
 4: 1000
caller:60000:5000
 1: blind_inlinee:10000
  1: 5000
  2: 5000
 2: optout:10000
  1: 5000
  2: 4500
  4: 500
 3: exact:10000
  1: 5000
  2: 4000
  4: 1000
END
always='[prelink postlink]
blind entry: 10000
blind branch nowhere: none
blind counts a: <10001
blind_inlinee entry: 5000
caller entry: 5000'

build_program profile main.c optout.c exact.c 2>messages
assert_has messages "warning: main.c: thinprof: 'blind' has no debug information, so its 20000 samples"
assert_has messages "warning: main.c: thinprof: 'blind_inlinee' has no debug information"
assert_equal "$(grep -c warning: messages)" 2

# Each file's own flags hold for its functions, also where they are imported.
rm -r ir
compile_source main.c -w
compile_source optout.c -fno-profile-sample-use -g -Werror
compile_source exact.c -fprofile-sample-accurate
link_program main.o optout.o exact.o 2>messages
assert_lacks messages .
assert_ir <<END
$always
unlisted entry: unknown
never entry: 0
never counts a: 0
optout entry: unknown
optout branch optout:1: none
[postlink repair]
caller branch exact:1: 80%
[repair]
caller calls optout: -
unlisted entry: unknown
END

build_program profile main.c optout.c exact.c -w -fprofile-sample-accurate
assert_ir <<END
$always
zero entry: 0
zero branch zero:1: none
unlisted entry: 0
END
link_program main.o optout.o exact.o -Wl,-z,keep-text-section-prefix
llvm-objdump -t program >symbols
assert_has symbols '\.text\.unlikely.* unlisted$'
assert_has symbols '\.text\.hot.* caller$'

printf '%s\n' listed blind exact caller >list
llvm-profdata merge --sample --prof-sym-list=list profile -o with-list
build_program with-list main.c optout.c exact.c -w
assert_ir <<END
$always
listed entry: 0
unlisted entry: unknown
exact entry: >0
END

# A partial profile does not show that anything is cold.
llvm-profdata merge --sample --prof-sym-list=list --gen-partial-profile profile -o partial
build_program partial main.c optout.c exact.c -w
assert_ir <<<"$always"$'\nlisted entry: unknown'
for module in ir/*thinprof-postlink*; do assert_has "$module" '"IsPartialProfile", i64 1'; done
