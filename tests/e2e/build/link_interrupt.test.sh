#!/usr/bin/env bash
# An interrupted link leaves no temporary files, and cleaning the cache does not fail a link.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

((LLVM_VERSION >= 22)) || skip "lld $LLVM_VERSION cannot distribute backends"

write_program
write_profile p.prof 900 100
read_flags --profile p.prof
compile_all clang "${cflags[@]}"
llvm-ar rc sides.a left.o right.o
mkdir out tmp
export TMPDIR=$PWD/tmp

# This module's backend blocks in opening a named pipe, until the test opens the other end.
mkfifo gate
echo '__attribute__((used)) void block(void) { __asm__(".incbin \"gate\""); }' >blocking.c
clang "${cflags[@]}" -c blocking.c
inputs=(main.o idle.o sides.a blocking.o -o out/program)

# wait_until CONDITION: evaluates CONDITION until it holds, for at most a minute.
wait_until() {
    local attempt
    for ((attempt = 0; attempt < 1200; attempt++)); do
        if eval "$1"; then return; fi
        sleep 0.05
    done
    fail "timeout: $1: $(ls -R out tmp)"
}

# start_link COMMAND...: starts it in the new process group $group, and waits for its backends.
start_link() {
    set -m
    "$@" "${inputs[@]}" &
    group=$!
    set +m
    on_exit "kill -KILL -- -$group 2>/dev/null"
    wait_until "compgen -G 'tmp/thinprof-*/*.o' >/dev/null"
}

has_no_files() { [[ $(find out tmp -mindepth 1 2>&1 || true) == "" ]]; }

# interrupt_link SIGNAL COMMAND...
interrupt_link() {
    local status=0
    start_link "${@:2}"
    compgen -G 'out/sides.a*' >/dev/null || fail "lld extracted no archive member"
    kill "-$1" -- "-$group"
    wait "$group" || status=$?
    ((status != 0)) || fail "the interrupted link succeeded"
    wait_until has_no_files
}

cc=(thinprof cc --profile p.prof --summaries summaries -- clang -O2)
interrupt_link INT "${cc[@]}"
interrupt_link TERM "${cc[@]}"
interrupt_link HUP clang "${ldflags[@]}" "-fthinlto-distributor=$THINPROF" \
    -Xthinlto-distributor=distribute

start_link "${cc[@]}" -Wl,--thinlto-jobs=1
thinprof cache clean --all >/dev/null
echo >gate
wait "$group"
assert_runs out/program
thinprof report --summaries summaries >/dev/null
