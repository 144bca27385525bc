#!/usr/bin/env bash
# usage: tools/setup/test.sh [STEP...]
# Installs what is missing on Debian 12, then runs the given steps, or all, in build/. It continues
# after a step fails. docs/development.md describes the steps.
# shellcheck disable=SC2317 # the steps are called by name
source "$(dirname "$0")/lib.sh"

all_steps=(lint release address thread)
versions='22;19'
# Tests that mostly drive other programs, measure memory or time, or need the plugin for LLVM 19.
not_sanitized='^e2e/(bench/|install/|projects/|(report|layout)/page$|profiles/memory$|stale/compiler_upgrade$'
not_sanitized+='|record/sampling$|build/(parallel|slurm|sccache|sequences|options|link_options)$)'
threaded='^e2e/(stress/threads|report/replay)$'

# The bridge is most of the compile time and is never instrumented, so the trees share its objects.
# Its translation unit is generated in each tree, so ccache must see relative paths.
export CCACHE_DIR=$PWD/build/ccache
launcher="env;CCACHE_BASEDIR=$PWD;ccache"

# configure_test_tree NAME [CMAKE-OPTION...]
configure_test_tree() {
    configure_tree "build/$1" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
        -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" "${@:2}"
}

# run_tests NAME [CTEST-OPTION...]
run_tests() {
    ctest --test-dir "build/$1" -j "$JOBS" --output-on-failure --no-tests=error "${@:2}"
}

run_step_lint() {
    # clang-tidy needs exactly one compile command for each file of the bridge.
    configure_test_tree lint -DTHINPROF_UNITY_BRIDGE=OFF
    BUILD_DIR=build/lint JOBS=$JOBS tools/setup/lint.sh
}

run_step_release() {
    configure_test_tree test -DTHINPROF_LLVM_VERSIONS="$versions"
    build_tree build/test
    run_tests test
}

run_step_address() {
    configure_test_tree address -DTHINPROF_SANITIZE=address,undefined
    build_tree build/address
    run_tests address -E "$not_sanitized"
}

run_step_thread() {
    configure_test_tree thread -DTHINPROF_SANITIZE=thread
    build_tree build/thread thinprof thinprof-llvm22
    run_tests thread -R "$threaded"
}

if [[ ${1-} == --step ]]; then
    "run_step_$2"
    exit
fi

(($#)) || set -- "${all_steps[@]}"
for step; do
    [[ " ${all_steps[*]} " == *" $step "* ]] || die "'$step' is not one of: ${all_steps[*]}"
done
install_packages build fuzz test

# Every skip is listed in the summary. In CI, only those in expected_skips may occur.
mkdir -p build
export THINPROF_TEST_SKIP_LOG=$PWD/build/skips.log
: >"$THINPROF_TEST_SKIP_LOG"
expected_skips='THINPROF_TEST_DATA|^perf cannot sample|^Rust is not|^mold |before LLVM 21$'
[[ -z ${CI-} ]] || export THINPROF_TEST_EXPECTED_SKIPS=$expected_skips

status=0 results=()
for step; do
    print_heading "$step"
    SECONDS=0 result=ok
    # A process of its own, because `set -e` is off in a function whose status is tested.
    bash tools/setup/test.sh --step "$step" || result=FAILED status=1
    results+=("$(printf '%-8s %-6s %4d s' "$step" "$result" "$SECONDS")")
done
print_heading Summary
sort -u "$THINPROF_TEST_SKIP_LOG" | sed 's/^/skipped  /'
printf '%s\n' "${results[@]}"
exit "$status"
