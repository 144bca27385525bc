# shellcheck shell=bash
# Sourced by every end-to-end test: an empty working directory, a private cache, and assertions.
set -Eeuo pipefail
shopt -s inherit_errexit

: "${THINPROF:?name the thinprof command to test}"
: "${LLVM_VERSION:=22}"
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
export here XDG_CACHE_HOME=$work/cache CCACHE_DIR=$work/ccache
PATH=$(dirname "$THINPROF"):$("llvm-config-$LLVM_VERSION" --bindir):$PATH

# Bash drops the exit status of a command substitution that is an argument, so that
# `assert_equal "$(a)" "$(b)"` would pass if both commands failed. The trap logs each failure in a
# subshell, and assert_equal checks the log.
subshell_failure_log=$(mktemp)
log_subshell_failure() {
    ((BASHPID == $$)) || echo "status $1 from: $2" >>"$subshell_failure_log"
}
trap 'log_subshell_failure $? "$BASH_COMMAND"' ERR

cleanups=()
# on_exit COMMAND...: runs the command when the test ends, in reverse order of registration.
on_exit() { cleanups=("$*" "${cleanups[@]}"); }
run_cleanups() {
    local cleanup
    for cleanup in "${cleanups[@]}"; do eval "$cleanup" || true; done
    rm -rf "$work" "$subshell_failure_log"
}
trap run_cleanups EXIT
cd "$work"

fail() {
    echo "FAIL at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# skip_part REASON: reports that part of a test cannot run. With THINPROF_TEST_EXPECTED_SKIPS set,
# as in CI, it fails the test unless REASON matches that extended regular expression.
skip_part() {
    [[ $* =~ ${THINPROF_TEST_EXPECTED_SKIPS:-.} ]] || fail "unexpected skip: $*"
    echo "SKIP: $*"
    [[ -z ${THINPROF_TEST_SKIP_LOG-} ]] || echo "${0#*/tests/}: $*" >>"$THINPROF_TEST_SKIP_LOG"
}

# skip REASON: as skip_part, for the rest of the test.
skip() {
    skip_part "$@"
    exit 77
}

# grep_or_empty ARGUMENT...: as grep, except that finding no match is not a failure.
grep_or_empty() { grep "$@" || (($? == 1)); }

# assert_equal ACTUAL EXPECTED: also fails if a command substitution has failed.
assert_equal() {
    [[ ! -s $subshell_failure_log ]] || fail "$(<"$subshell_failure_log")"
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# assert_has FILE REGEX: reads all of FILE, so that the writer of a pipe gets no SIGPIPE.
assert_has() {
    [[ $(grep -Ec -- "$2" "$1" || true) -gt 0 ]] || fail "$1 lacks /$2/:"$'\n'"$(head -n 100 "$1")"
}

# assert_lacks FILE REGEX
assert_lacks() {
    [[ -e $1 ]] || fail "$1 does not exist"
    ! grep -E -- "$2" "$1" || fail "$1 has /$2/"
}

# assert_fails REGEX COMMAND...: the command fails without crashing, and its output matches REGEX.
assert_fails() {
    local status=0
    "${@:2}" >"$work/failure" 2>&1 || status=$?
    ((status > 0 && status < 126)) || fail "status $status from: ${*:2}"
    assert_has "$work/failure" "$1"
}
