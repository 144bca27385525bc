#!/usr/bin/env bash
# Exceptions, backtraces, label differences and `asm goto` work in code that a recording found cold.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/../record/tracing.sh"

((LLVM_VERSION >= 22)) || skip "LLVM $LLVM_VERSION has no layout relink"

thinprof cc --recordable -- clang++ -O2 -c "$here/constructs.cpp"
thinprof cc --recordable -- clang++ -O2 constructs.o -o usual
thinprof record -q --method trace -o layout.prof -- ./usual 0 >/dev/null 2>&1

# LLVM's own splitter must leave a function alone once it is laid out.
thinprof cc --recordable --layout layout.prof -- clang++ -O2 constructs.o -o app \
    -Wl,-mllvm=-enable-split-machine-functions,-mllvm=-mfs-split-ehcode,-mllvm=-verify-machineinstrs
for selector in 0 1 3; do
    assert_equal "$(./app $selector)" "$(./usual $selector)"
done
llvm-nm app >symbols
for function in catchInColdPads catchInMixedPads switchOverTable countFrames returnTwice; do
    assert_has symbols " $function\\.cold$"
done
assert_lacks symbols 'jumpFromAssembly\.cold'
llvm-dwarfdump --verify --quiet app

# The assembler cannot encode pseudo-probes across sections, so neither the relink nor LLVM's splitter
# splits a function that has them.
build_with_probes() {
    thinprof cc --recordable "$@" -- clang++ -O2 -w -fpseudo-probe-for-profiling -fsplit-machine-functions \
        "$here/constructs.cpp" -o probed
    assert_equal "$(./probed 1)" "$(./usual 1)"
}
build_with_probes
thinprof record -q --method trace -o probes.prof -- ./probed 0 >/dev/null 2>&1
build_with_probes --layout probes.prof
build_with_probes --profile probes.prof
