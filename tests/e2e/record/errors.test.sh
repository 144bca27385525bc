#!/usr/bin/env bash
# A recording that cannot succeed says why, where possible before the run, and keeps the old profile.
source "$(dirname "$0")/../lib.sh"
source "$here/tracing.sh"
compile_program workload
record_command -- ./workload short 1
cp profile expected

assert_fails 'name the output with -o' thinprof record -- true
assert_fails 'name a file' thinprof record -o - -- true
assert_fails 'exactly one of' "${recorder[@]}"
assert_fails 'exactly one of' "${recorder[@]}" --pid $$ --duration 1 -- true
assert_fails 'require each other' "${recorder[@]}" --pid $$
assert_fails "one process id, not '1,2'" "${recorder[@]}" --pid 1,2 --duration 1
assert_fails 'do not apply' "${recorder[@]}" --perf-data perf.data
assert_fails "expected auto, trace or hardware" "${recorder[@]}" --method fast -- true
assert_fails 'excludes --overhead' "${recorder[@]}" --exact-budget 1 --overhead 2 -- true
for value in 0 -1 101 nan 2x ''; do
    assert_fails "overhead: expected a number above 0" "${recorder[@]}" --overhead "$value" -- true
done
assert_fails "cannot run './missing'" "${recorder[@]}" -- ./missing
assert_fails 'process 2147483647 does not exist' "${recorder[@]}" --pid 2147483647 --duration 1
assert_fails 'missing' thinprof record -o missing/profile -- touch started

# A program without line tables is named before its output appears.
echo 'int puts(const char *); int main(void) { puts("output"); }' | clang -O2 -xc - -o plain
assert_fails 'error: .*-g' "${recorder[@]}" -- ./plain
assert_equal "$(grep -m 1 -oE '^output|warning: [^ ]*plain' failure)" 'warning: ./plain'

# A problem that does not prevent the recording is printed once.
compile_program workload -fno-debug-info-for-profiling -g -mllvm -no-discriminators
"${recorder[@]/%profile/other.prof}" -- ./workload short 1 2>messages
assert_equal "$(grep -c 'has no discriminators' messages)" 1

# A command that fails leaves its profile, and the recorder says that it failed.
assert_fails 'command failed with status 3' thinprof record --method trace -o failed.prof -- \
    sh -c './workload short 1; exit 3'
[[ -s failed.prof ]] || fail "failed.prof was not written"

# A seccomp filter is named, and the command does not run.
cat >deny.c <<'END'
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code});
    return execvp(argv[1], argv + 1);
}
END
clang deny.c -o deny-ptrace
assert_fails 'seccomp filter forbids ptrace' ./deny-ptrace "${recorder[@]}" -- touch started
assert_fails 'seccomp filter forbids ptrace' ./deny-ptrace "${recorder[@]}" --overhead 2 -- touch started
assert_fails 'seccomp filter forbids ptrace' ./deny-ptrace "${recorder[@]}" --pid $$ --duration 1

[[ ! -e started ]] || fail "the command ran although its recording could not succeed"
cmp profile expected
