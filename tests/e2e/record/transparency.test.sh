#!/usr/bin/env bash
# Tracing does not show in the recorded program: not in its blocking calls, its signals or its
# privileges, and not to a debugger or a sanitizer that uses ptrace itself.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"
compile_program blocking
compile_program workload

# The program's assertions hold without the recorder, attached throughout, and under dense windows.
./blocking 1
record_command --exact-budget 60 -- ./blocking 2
record_until_stopped() {
    rm -f stop
    (sleep 1.5 && touch stop) &
    record_command "$@"
    wait
    assert_has messages 'estimated from [0-9]+ window'
}
record_until_stopped --exact-budget 0 -- ./blocking 0

# A signal for a stopped thread must not wake another: in windows, and as exact counting ends.
record_until_stopped --exact-budget 0.05 -- ./blocking sibling
record_until_stopped --exact-budget 0 -- ./blocking children

# LeakSanitizer attaches to the program's threads at exit.
compile_program workload -fsanitize=leak
"${recorder[@]}" -- env -u ASAN_OPTIONS ./workload threads 10 2>messages
assert_has messages 'warning: detached from a process that .* uses ptrace'
assert_lacks messages LeakSanitizer
compile_program workload

if command -v strace >/dev/null; then
    record_command -- sh -c './workload short 3; strace -o trace ./workload exit 0'
    assert_has trace '^exit_group\(0\)'
else
    skip_part "strace is not installed"
fi

# An ordinary user can record, and a set-user-ID program keeps its privileges.
((EUID == 0)) || skip "changing the user requires root"
mkdir -p installed/lib public
cp -a "$(dirname "$THINPROF")" installed/bin
cp -a "$(dirname "$THINPROF")/../lib/thinprof" installed/lib
install -m 4755 -o 1 "$(command -v id)" public/id
cp workload public
chmod 755 . && chmod 777 public && cd public
as_user=(env "PATH=$work/installed/bin:$PATH" setpriv --reuid 65534 --regid 65534 --clear-groups)
script='./workload short 12; ./id -u'
assert_equal "$("${as_user[@]}" "${recorder[@]}" -q -- sh -c "$script")" "$("${as_user[@]}" sh -c "$script")"
assert_equal "$(get_call_count short_leaf)" 12
assert_fails 'CAP_SYS_PTRACE' "${as_user[@]}" "${recorder[@]}" --pid $$ --duration 1
