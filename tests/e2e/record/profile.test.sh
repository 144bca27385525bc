#!/usr/bin/env bash
# From a recordable build to an optimised one: names, added runs, replaced binaries, and the recording
# section.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"

# Two static functions with one name, and opposite branches.
write_module() {
    cat >"$1.c" <<END
extern volatile int sum;
__attribute__((noinline)) static void twin(int i)
{
    if (i % 10 $2 0)
        sum += i;
}
void $1(int i) { twin(i); }
END
}
write_module left ==
write_module right !=
cat >main.c <<'END'
#include <string.h>
volatile int sum;
__attribute__((used)) char source[64], target[64];
void left(int), right(int);
__attribute__((noinline)) int choose(int i, int a, int b)
{
    return __builtin_unpredictable(i % 4) ? a : b;
}
int main(int argc, char **argv)
{
    for (int i = 0; i < 1000; i++) {
        left(i);
        right(i);
        memcpy(target, source, (i % 5 ? 8 : 40) * argc);
        sum += choose(i, sum, argc);
    }
}
END
record() { thinprof record -q --method trace "$@"; }
print_samples() { llvm-profdata merge --sample --text "$1" -o -; }

thinprof cc --recordable --summaries baseline -- clang -O2 left.c right.c main.c -o program
record -o once.prof -- ./program
thinprof cc --profile once.prof --baseline baseline --summaries summaries -- \
    clang -O2 left.c right.c main.c -o optimised
thinprof report --summaries summaries --min-applied 100 >report.txt
assert_has report.txt 'Recorded by tracing, in 1 run of program\.'
assert_has report.txt ' left\.c:2 +twin\(int\)$'
assert_has report.txt 'Too few samples: [0-9,]+ instructions, counted exactly; the run was very short'
print_samples once.prof >samples
assert_equal "$(grep -c '^_ZL4twini\.__uniq\.[0-9]*:[0-9]*:1000$' samples)" 2

thinprof show once.prof >section
assert_has section '^method tracing$'
assert_has section '^site main:5[.0-9]* memory-size 8: 800$'
assert_has section '^site main:5[.0-9]* memory-size 40: 200$'
assert_has section '^site choose:2[.0-9]* select-relation 0: 750$'
assert_has section '^site choose:2[.0-9]* select-relation 1: 250$'
assert_has section '^site choose:2[.0-9]* select-misprediction 0: 9[5-9][0-9]$'
assert_has section '^site main:6[.0-9]* -> choose:2 executions 0: 1000$'
assert_has section '^site main:6[.0-9]* -> choose:0 executions 1: 1000$'
assert_has section "^object program, build id $(llvm-readelf -n program | sed -n 's/.*Build ID: //p')"
thinprof convert once.prof --compress -o converted.prof
assert_equal "$(thinprof show converted.prof)" "$(<section)"

# Concurrent recorders lose none of each other's runs.
record --append -o twice.prof -- ./program &
record --append -o twice.prof -- ./program
wait $!
llvm-profdata merge --sample once.prof once.prof -o expected.prof
assert_equal "$(print_samples twice.prof)" "$(print_samples expected.prof)"
thinprof show twice.prof >section
assert_has section '^runs 2$'
assert_equal "$(thinprof replay --summaries summaries --profile twice.prof --json |
    jq -c '.profile.recording | [.method, .runs, .quality, .error_percent, .objects[].name]')" \
    '["tracing",2,"low",0,"program"]'
assert_has section 'memory-size 8: 1600$'

# A binary that is overwritten in place, and then deleted, keeps its samples.
cp program copy
record -o replaced.prof -- sh -c './copy && cat main.c >copy && rm copy'
assert_equal "$(print_samples replaced.prof)" "$(<samples)"

# Two shared libraries and the program go into one profile.
for name in left right; do
    thinprof cc --recordable -- clang -O2 -fPIC -shared $name.c -o lib$name.so
done
thinprof cc --recordable -- clang -O2 main.c ./libleft.so ./libright.so -o dynamic
record -o shared.prof -- ./dynamic
print_samples shared.prof >samples
assert_equal "$(grep -Ec '^(left|right|choose):[0-9]+:1000$' samples)" 3

# Neither a program nor a file that is no profile is replaced or added to.
assert_fails 'is a program or library' record -o program -- ./program
cp main.c notes
assert_fails 'notes' record --append -o notes -- ./program
cmp main.c notes
