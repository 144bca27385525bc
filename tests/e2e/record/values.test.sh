#!/usr/bin/env bash
# A build uses the recorded sizes of memory calls, and the bias and predictability of conditions.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"

# record_program FLAG...: writes ./recorded.afdo, and the output for every size to ./expected.
record_program() {
    cp "$here/values.c" .
    thinprof cc --recordable -- clang -O2 "$@" values.c -o program
    thinprof record -q --method trace -o recorded.afdo -- ./program
    ./program check >expected
}

# build_program FLAG...: writes the IR of each function before the code generator to ./NAME.ll.
build_program() {
    rm -rf ir summaries
    local dump=(-mllvm=-print-after=thinprof-repair -mllvm=-ir-dump-directory=ir) name
    if [[ $* != -fno-lto ]]; then dump=("${dump[@]/#/-Wl,}"); fi
    thinprof cc --profile recorded.afdo --summaries summaries -- \
        clang -O2 -rdynamic "$@" "${dump[@]}" values.c -o program
    ./program check | cmp - expected
    sed -n 's/^NOINLINE [a-z]* \([a-z_]*\)(.*/\1/p' values.c | while read -r name; do
        sed -n "/^define .*@$name(/,/^}/p" ir/*repair* >"$name.ll"
    done
}

assert_sizes_are_specialised() {
    assert_has copy_bytes.ll 'icmp eq i64 %[0-9a-z]+, 24,'
    assert_has copy_bytes.ll 'icmp eq i64 %[0-9a-z]+, 0,'
    assert_equal "$(grep -c 'load i128' copy_bytes.ll)" 2
    assert_has move_bytes.ll 'icmp ule i64 %[0-9]+, 8,'
    assert_equal "$(grep -c 'load i64' move_bytes.ll)" 2
    assert_equal "$(grep -c 'llvm.memset.*, i64 32, ' set_bytes.ll)" 2
    assert_equal "$(grep -c 'llvm.memset.*, i64 2, ' set_bytes.ll)" 2
    assert_lacks set_many_bytes.ll icmp
    assert_has is_less.ll '@memcmp\(.* 5\)'
    assert_has is_equal.ll '@bcmp\(.* 5\)'
    assert_lacks get_difference.ll '@memcmp\(.* 5\)'
}

assert_conditions_are_annotated() {
    assert_has branch_randomly.ll ' = select .*!unpredictable'
    assert_lacks branch_periodically.ll '!unpredictable| = select '
    local node
    node=$(sed -n 's/.* = select .*!prof \(![0-9]*\).*/\1/p' select_rarely.ll)
    grep -h "^$node = " ir/*repair* >weights
    assert_has weights '"branch_weights", i32 1, i32 [0-9]{4,}}'
}

record_program
build_program
assert_sizes_are_specialised
assert_conditions_are_annotated
assert_has copy_either.ll 'icmp eq i64 %[0-9a-z]+, 12,'
assert_has call_either.ll 'icmp eq i64 %[0-9a-z]+, 14,'
# The code generator turns the biased select into a branch.
llvm-objdump --disassemble-symbols=select_rarely program >listing
assert_lacks listing cmov
thinprof replay --summaries summaries >replayed
assert_has replayed "reproduces the build's weights exactly"

# AddressSanitizer sees the whole call, so that it can report overlapping regions.
thinprof cc --profile recorded.afdo -- clang -O2 -fno-lto -fsanitize=address -S -emit-llvm values.c
sed -n '/^define .*@copy_bytes(/,/^}/p' values.ll >copy_bytes.ll
assert_has copy_bytes.ll '@__asan_memcpy\('
assert_lacks copy_bytes.ll ' = load '

# Values follow their lines when these move.
sed -i 's|^    \(mem\(cpy\|move\)(\)|\n\n&|' values.c
build_program -fno-lto
assert_sizes_are_specialised

record_program -fpseudo-probe-for-profiling
build_program
assert_sizes_are_specialised
assert_has branch_randomly.ll '!unpredictable'
