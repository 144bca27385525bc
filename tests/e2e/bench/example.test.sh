#!/usr/bin/env bash
# The README's demonstration shows what it says it does, and the code agrees.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

LLVM_VERSION=$LLVM_VERSION "$here/../../../tools/example/run.sh" "a demo" 20 >shown

# The program clips 77% of the time in play(), 10% in master(), and 71% over both.
merged='(70|71)\.[0-9]%'
assert_has shown "limit\.c:5 +b[0-9]+ $merged, "
assert_has shown "limit\.c:5 +b[0-9]+ (76|77)\.[0-9]% \(was $merged\)"
assert_has shown "limit\.c:5 +b[0-9]+ (9|10)\.[0-9]% \(was $merged\)"
assert_has shown '(89|90)\.[0-9]% +promoted +saw$'
assert_has shown 'with thinprof +[0-9.]+ s'

# The same link, stopped before the code generator: saw() is tested for, and then inlined.
cd "a demo"
mapfile -t link < <(thinprof flags --compiler clang --profile synth.prof --link --lines)
clang -O2 -flto=thin -fuse-ld=lld "${link[@]}" -Wl,--save-temps ./*.o -o again
llvm-dis main.o.5.precodegen.bc -o main.ll
assert_has main.ll 'icmp eq ptr %[0-9a-z.]+, @saw'
assert_lacks main.ll 'call .*@saw'
