#!/usr/bin/env bash
# The optimiser peels a loop of few iterations. The code generator must then see that the peeled
# iterations run, and that the loop which remains seldom does.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
NOINLINE void repeat(int n) {
    for (int i = 0; i < n; i++)
        a();
    b();
}
int main(void) { repeat(3); }
END
cat >profile <<'END'
repeat:100000:10000
 1: 10000
 1.1: 30000
 1.2: 30000
 2: 30000 a:30000
 3: 10000 b:10000
END
build_program profile main.c
assert_prints 'a=3 b=1 c=0 d=0'
assert_ir <<'END'
[repair]
repeat counts a: 10000 >8000 >7000 <3000
repeat runs a: 30000
END

# A mean of 2.5 iterations shows that the trip count varies, so that loop is not peeled.
sed 's/30000/25000/g' profile >varying
build_program varying main.c
assert_ir <<'END'
[repair]
repeat counts a: 25000
END

# The next profile takes each line's hottest copy, times the factor in its discriminator.
cat >main.c <<'END'
volatile int sink;
NOINLINE void repeat(int n) {
    for (int i = 0; i < n; i++)
        sink = i;
    b();
}
int main(void) { repeat(3); }
END
sed -i 's/ a:30000//' profile
select_flags --profile profile
compile_source main.c -gline-tables-only
link_program main.o -no-pie

# get_profiled_count N: makes a profile in which only the first N stores ran, and prints their line.
get_profiled_count() {
    llvm-objdump -d --no-show-raw-insn --disassemble-symbols=repeat program |
        awk -v left="$1" '/mov.*<sink>/ && left-- > 0 { sub(":", "", $1); print $1 "-" $1 ":100" }' >ranges
    { wc -l <ranges && cat ranges && echo 0; } >counts
    symbolise_counts counts next
    grep '^ 2:' next
}
for trips in 1 2 3; do
    assert_equal "$(get_profiled_count $trips)" " 2: ${trips}00"
done

# In such a profile, the line of `i = 1` may belong to the entry of a remainder that never ran.
cat >main.c <<'END'
void fold(long *out, const int *values, const int *count) {
    long sum = values[0];
    for (int i = 1; i < *count; i++)
        sum = sum * 3 + values[i];
    *out = sum;
}
END
cat >profile <<'END'
fold:100000:10000
 1: 10000
 2: 0
 2.1: 30000
 3: 30000
 4: 10000
END
build_program profile main.c
assert_ir <<'END'
[postlink]
fold branch fold:2: 100% | 67%
END
