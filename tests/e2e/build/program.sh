# shellcheck shell=bash
# A small program and profiles of it, for the tests of builds. `left` and `right` each have a branch
# whose counts a profile sets, `idle` has no samples, and config.h can add a function to `left`.

modules=(main left right idle)

write_branching_module() {
    cat >"$1.c" <<EOF
#include "config.h"
void update_sum(int);
void update_xor(int);
__attribute__((noinline)) void $1(int x) {
    if (x % 7)
        update_sum(x);
    else
        update_xor(x + 1);
}
#if HAS_EXTRA_FUNCTION
void $1_extra(int x) {
    if (x % 5)
        update_sum(x);
    else
        update_xor(x + 2);
}
#endif
EOF
}

write_program() {
    echo '#define HAS_EXTRA_FUNCTION 0' >config.h
    write_branching_module left
    write_branching_module right
    cat >main.c <<'EOF'
#include <stdio.h>
void left(int), right(int);
int idle(int);
static int sum;
__attribute__((noinline)) void update_sum(int x) { sum += x; }
__attribute__((noinline)) void update_xor(int x) { sum ^= x; }
int main(int argc, char **argv) {
    for (int i = 0; i < 100 * argc; i++) {
        left(i);
        right(i + 3);
    }
    printf("%d\n", idle(sum));
}
EOF
    echo 'int idle(int x) { return x * 3; }' >idle.c
}

# print_branch_record NAME TAKEN: of 1000 calls, TAKEN go to update_sum().
print_branch_record() {
    printf '%s:2000:1000\n 1: 1000\n 2: %d\n 4: %d\n' "$1" "$2" $((1000 - $2))
}

# write_profile FILE LEFT RIGHT [LEFT_EXTRA]: as text, whose thresholds follow from its counts.
# Profiles with the same counts at other locations therefore have the same thresholds.
write_profile() {
    {
        print_branch_record left "$2"
        print_branch_record right "$3"
        print_branch_record left_extra "${4:-900}"
    } >"$1"
}

# compile_all COMMAND...
compile_all() {
    local module
    for module in "${modules[@]}"; do "$@" -c "$module.c" -o "$module.o"; done
}

# link_all OUTPUT COMMAND...
link_all() { "${@:2}" "${modules[@]/%/.o}" -o "$1"; }

# read_flags OPTION...: sets the arrays `cflags` and `ldflags`, and writes files of those names.
read_flags() {
    thinprof flags --lines --compiler clang --compile "$@" >cflags
    thinprof flags --lines --compiler clang --link "$@" >ldflags
    mapfile -t cflags <cflags
    mapfile -t ldflags <ldflags
    cflags=(-O2 -flto=thin "${cflags[@]}")
    ldflags=(-O2 -flto=thin -fuse-ld=lld "${ldflags[@]}")
}

assert_runs() { assert_equal "$("./$1")" 26673; }

assert_same() { cmp "$1" "$2" || fail "$1 and $2 differ"; }

assert_differ() { ! cmp -s "$1" "$2" || fail "$1 and $2 are the same"; }

zero_counts() {
    ccache --zero-stats >/dev/null
    thinprof cache zero >/dev/null
}

# How many compiles ccache has had to run, and how many backends thinprof has, since zero_counts.
count_compiles() { ccache --print-stats | awk '$1 == "cache_miss" { print $2 }'; }
count_backends() { thinprof cache stats --json | jq '.kinds.backend.misses // 0'; }

# failing.o, whose backend fails.
write_failing_module() {
    echo 'int main(void) { __asm__("no_such_instruction"); }' >failing.c
    clang -O2 -flto=thin -c failing.c
}
