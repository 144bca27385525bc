#!/bin/bash
# A shadow computes the same values as the program, and does not change the program's.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/e2e/shadow/shadow.sh
source "$here/shadow.sh"

echo 'const volatile long data = VALUE; long get_value(void) { return data + (VALUE << 8); }' >library.c
compile even.so -shared -fPIC -DVALUE=0x90 library.c
compile odd.so -shared -fPIC -DVALUE=0x91 library.c
compile program "$here/state.c" -lm
./program >expected
run_traced ./program >output
cmp expected output
assert_has output '^shared counter 17$'
assert_equal "$(list_segment_ends)" system_call
assert_same_observations program output
assert_equal "$(count_executions program callback)" 4
assert_equal "$(count_executions even.so get_value) $(count_executions odd.so get_value)" "2 1"

# Random programs, whose checksum covers all their variables. These seeds terminate quickly.
command -v csmith >/dev/null || skip "csmith is not installed"
cat >checksum.c <<'END'
#include "observe.h"
int observe_checksum(const char *, unsigned checksum) { observe(checksum); return 0; }
END
for seed in 1 3 4 6; do
    csmith --seed "$seed" --max-funcs 8 --max-block-depth 3 --no-argc >random.c
    clang -O$((seed % 4)) -march=native -gline-tables-only -fdebug-info-for-profiling -w -I/usr/include/csmith \
        -Dprintf=observe_checksum -c random.c
    compile random -std=c23 random.o checksum.c
    run_traced ./random >output
    assert_same_observations random output
done
