#!/usr/bin/env bash
# The recorder follows threads, children and scripts, and stands in for the command: its exit status,
# signals, job control and inherited state are those of a run without the recorder.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"
compile_program workload
ulimit -c 0

# A short run is counted exactly, through fork, vfork, threads, a script, and exec from a thread.
printf '#!/bin/sh\n./workload short 1 fork 20 spawn 300 | cat\nexec ./workload threads 100 exec 50000\n' >train
chmod +x train
record_command --exact-budget 60 -- ./train
assert_equal "$(get_call_count short_leaf)" 50721
assert_has messages 'recording by tracing'
assert_has messages 'instructions, counted exactly'
assert_has messages "next, compile and link with: thinprof cc --profile $PWD/profile -- clang"

# Runs add up.
for count in 9 30; do
    thinprof record --method trace -o sum --append --quiet -- ./workload short "$count" 2>messages
    assert_equal "$(<messages)" ''
done
thinprof convert sum -o profile --format text
assert_equal "$(get_call_count short_leaf)" 39

# get_wait_status COMMAND...: prints the exit status, or the negated number of the fatal signal.
get_wait_status() { python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' "$@"; }

# The command's end is passed on, and leaves a profile.
for ending in 'exit 42:42' 'crash 8:-11' 'raise 9:-9' 'raise 5:-5'; do
    rm profile
    # shellcheck disable=SC2086
    assert_equal "$(get_wait_status "${recorder[@]}" -q -- ./workload short 77 ${ending%:*})" "${ending#*:}"
    # A segment that ends at a fault covers only its estimated time, so a window may count it again.
    count=$(get_call_count short_leaf)
    if [[ $ending == crash* ]]; then ((count >= 77)) || fail "$count calls"; else assert_equal "$count" 77; fi
done

# Masks, dispositions, descriptors, limits and the environment are inherited unchanged.
cat >show-state <<'END'
#!/bin/bash
./workload short 1
grep -E '^Sig(Blk|Ign|Pnd)' /proc/self/status
ls /proc/self/fd
ulimit -Sa
env -u _
cat
END
chmod +x show-state
run_with_unusual_state() {
    (ulimit -Sn 300 && echo input | env --ignore-signal=CHLD,PIPE,INT --block-signal=TRAP,PROF "$@" 7</dev/null)
}
assert_equal "$(run_with_unusual_state "${recorder[@]}" -q -- ./show-state)" "$(run_with_unusual_state ./show-state)"
assert_equal "$(run_with_unusual_state "${recorder[@]}" -q -- env ./workload short 1 && echo ran)" ran

# start_job OPTION...: records a program that counts SIGINTs, as a job. Sets job_pid and program_pid.
start_job() {
    rm -f pid profile
    set -m
    "${recorder[@]}" -q "$@" -- ./workload short 5 interrupts pid >output 2>messages &
    job_pid=$!
    set +m
    on_exit "kill -KILL -- -$job_pid 2>/dev/null"
    wait_until test -s pid
    program_pid=$(<pid)
}
has_no_pending_signal() { grep -q '^ShdPnd:.0*$' "/proc/$1/status"; }

# A signal reaches the program once, whether it is sent to the recorder or to the whole job.
start_job
for target in "$job_pid" "-$job_pid"; do
    kill -INT -- "$target"
    wait_until has_no_pending_signal "$job_pid"
    sleep 0.1
    wait_until has_no_pending_signal "$program_pid"
done

# The job stops and continues as one.
for target in "$job_pid" "-$job_pid"; do
    kill -TSTP -- "$target"
    wait_until has_state "$job_pid" T
    has_state "$program_pid" '[Tt]' || fail "the recorder stopped before the program"
    kill -CONT -- "$target"
    wait_until has_state "$program_pid" S
done

# Stopping only the program does not stop the recorder.
kill -STOP "$program_pid"
wait_until has_state "$program_pid" '[Tt]'
kill -CONT "$program_pid"
kill -USR1 "$job_pid"
wait "$job_pid"
assert_equal "$(<output)" 2
assert_equal "$(get_call_count short_leaf)" 5

# An interrupted run leaves its profile.
start_job
kill -TERM "$job_pid"
status=0
wait "$job_pid" || status=$?
assert_equal "$status $(get_call_count short_leaf)" '143 5'

# A daemon outlives the recording, detached and undisturbed.
rm pid
record_command -- sh -c 'setsid -f ./workload short 6 interrupts pid >output; until [ -s pid ]; do sleep 0.02; done'
on_exit "kill -KILL $(<pid) 2>/dev/null"
assert_equal "$(get_call_count short_leaf)" 6
is_detached "$(<pid)" || fail "the daemon is still traced"
kill -USR1 "$(<pid)"
wait_until test -s output

# On a terminal, a long run shows its progress.
script -qec "${recorder[*]} -- sh -c './workload short 1; sleep 2.2'" /dev/null >output </dev/null
assert_has output '^thinprof: [0-9]+ s: .* instructions covered'
