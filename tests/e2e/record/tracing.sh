# shellcheck shell=bash disable=SC2154 # lib.sh sets here
# Helpers for the tests of the tracer. Source it after lib.sh.
[[ $(uname -m) == x86_64 ]] || skip "tracing requires x86-64"
# LeakSanitizer would attach to a sanitized recorder's threads while its children are being reaped.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0

# compile_program NAME [FLAG...]: builds ./NAME from NAME.c, ready for recording.
compile_program() {
    clang -std=gnu2x -D_GNU_SOURCE -O2 -gline-tables-only -fdebug-info-for-profiling \
        -funique-internal-linkage-names -pthread "$here/$1.c" -o "$1" "${@:2}"
}

# The recorder, to which a test adds options and a command. It writes the text profile ./profile.
recorder=(thinprof record --method trace --format text -o profile)

# record_command ARGUMENT...: runs the recorder, with its messages in ./messages.
record_command() {
    rm -f profile
    "${recorder[@]}" "$@" 2>messages || fail "status $? from recording $*: $(<messages)"
}

# get_call_count FUNCTION: prints its head samples in ./profile.
get_call_count() { awk -F: -v name="$1" '$1 == name { count = $3 } END { print count + 0 }' profile; }

# wait_until COMMAND...: polls for up to 30 seconds.
wait_until() {
    local attempt
    for ((attempt = 0; attempt < 1500; attempt++)); do
        if "$@"; then return; fi
        sleep 0.02
    done
    fail "timed out waiting for: $*"
}

# has_state PID STATE: STATE is a pattern for the letter in /proc/PID/status.
has_state() { grep -q "^State:.$2" "/proc/$1/status"; }

# is_detached PID: no thread of the process has a tracer.
is_detached() { ! grep -qs '^TracerPid:.[1-9]' "/proc/$1"/task/*/status; }
