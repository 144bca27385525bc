#!/usr/bin/env bash
# A loop that the profile shows to be short is neither vectorised nor unrolled, unless the
# programmer asks for it.
source "$(dirname "$0")/build.sh"

print_vector_loop() {
    cat <<END
NOINLINE void $1(long *restrict to, unsigned n) {
    _Pragma("$2") for (unsigned i = 0; i < n; i++)
        to[i] += 3;
    a();
}
END
}
print_volatile_loop() {
    cat <<END
NOINLINE void $1(volatile int *from, unsigned n) {
    for (unsigned i = 0; i < n; i++) {
        *from = 1;
    }
    b();
}
END
}
{
    print_vector_loop short_vector ''
    print_vector_loop long_vector ''
    print_vector_loop forced 'clang loop vectorize_width(2)'
    print_volatile_loop short_scalar
    print_volatile_loop long_scalar
    echo 'long array[9]; int flag;'
    echo 'int main(void) {'
    echo '    short_vector(array, 9), long_vector(array, 9), forced(array, 9);'
    echo '    short_scalar(&flag, 9), long_scalar(&flag, 9);'
    echo '    return array[8] != 9;'
    echo '}'
} >main.c

# print_record FUNCTION TRIP_COUNT LAST_LINE
print_record() {
    local iteration_count=$(($2 * 10000))
    printf '%s:%d:10000\n 1: 10000\n' "$1" $((iteration_count * 3))
    printf ' %s: %d\n' 1.1 $iteration_count 1.2 $iteration_count 2 $iteration_count "$3" 10000
}
{
    print_record short_vector 2 3
    print_record long_vector 100 3
    print_record forced 2 3
    print_record short_scalar 7 4
    print_record long_scalar 100 4
} >profile

# count_matches FUNCTION REGEX: the matching lines in the function's final IR.
count_matches() {
    sed -n "/^define .*@$1(/,/^}/p" ir/*thinprof-repair* >function.ll
    assert_has function.ll '^define'
    grep_or_empty -c "$2" function.ll
}
# With full LTO, the compile would vectorise and unroll before postlink has seen the loops.
pipelines=(-flto=thin)
((LLVM_VERSION < 20)) || pipelines+=(-flto=full)
select_flags --profile profile
for pipeline in "${pipelines[@]}"; do
    compile_source main.c -march=haswell "$pipeline" -Werror=pass-failed
    # Peeling would remove these loops before the vectoriser and the unroller ran.
    link_program main.o "$pipeline" -Wl,-mllvm=-unroll-allow-peeling=false
    assert_equal "$(count_matches short_vector 'x i64>')" 0
    (($(count_matches long_vector 'x i64>') > 0)) || fail "the long loop was not vectorised"
    (($(count_matches forced '2 x i64>') > 0)) || fail "the pragma was overridden"
    assert_equal "$(count_matches short_scalar 'store volatile')" 1
    (($(count_matches long_scalar 'store volatile') > 1)) || fail "the long loop was not unrolled"
done

# The profiled build replaced the outer loop's increments, so their lines have the count of code that
# never ran. The loop's exit test still shows that it is hot. The loop in `repeat` has no sampled
# entry or exit, and LLVM must still derive its count.
cat >main.c <<'END'
void copy(volatile int *to, unsigned rows, unsigned columns) {
    unsigned offset = 0;
    for (unsigned row = 0; row < rows; row++) {
        for (unsigned column = 0; column < columns; column++)
            to[offset] = column;
        offset++;
    }
    a();
}
void repeat(int is_enabled, unsigned count) {
    if (is_enabled) {
        for (unsigned i = 0; i < count; i++)
            a();
        b();
    }
}
END
cat >profile <<'END'
repeat:20000:0
 1: 0
 3: 5000 a:5000
 4: 0
copy:20000:0
 2: 0
 2.1: 1800
 2.2: 0
 4: 3600
 5: 0
 7: 1 a:1
END
select_flags --profile profile
compile_source main.c
assert_ir <<'END'
[prelink]
copy branch copy:3: 67%
repeat runs a: 5000
END

# Only the loop has samples, and so few that the function's entry has a tiny fraction of an execution.
cat >main.c <<'END'
void clear(volatile int *slots, int is_needed) {
    if (is_needed)
        a();
    b();
    for (int i = 0; i < 450; i++)
        slots[i] = 0;
    c();
}
END
cat >profile <<'END'
clear:171:0
 0: 0
 1: 0
 2: 0
 3: 0
 4: 0
 4.1: 12
 5: 12
 6: 0
 7: 0
END
select_flags --profile profile
compile_source main.c -fPIC
link_program main.o -shared
opt -passes='print<block-freq>' -disable-output ir/*thinprof-repair*.ll 2>frequencies
max_count=$(sed -n 's/.* count = //p' frequencies | sort -n | tail -n 1)
((max_count <= 24)) || fail "a loop with 12 samples has the count $max_count"
