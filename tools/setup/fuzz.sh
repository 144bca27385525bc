#!/usr/bin/env bash
# usage: tools/setup/fuzz.sh [SECONDS] [TARGET...]
# Runs each tests/fuzz/TARGET.c, or all, for SECONDS (default: 600) under libFuzzer, ASan and UBSan.
# The corpus is kept in build/fuzz/corpus/, and an input that fails goes to build/fuzz/failures/.
source "$(dirname "$0")/lib.sh"

seconds=600
if [[ ${1-} =~ ^[0-9]+$ ]]; then
    seconds=$1
    shift
fi
if (($# == 0)); then
    for source in tests/fuzz/*.c; do set -- "$@" "$(basename "$source" .c)"; done
fi
for target; do
    [[ -e tests/fuzz/$target.c ]] || die "there is no tests/fuzz/$target.c"
done

install_packages build fuzz
print_heading "Building the fuzzers"
configure_tree build/fuzz -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DTHINPROF_PLUGIN=OFF -DTHINPROF_SANITIZE=address,undefined,fuzzer-no-link
build_tree build/fuzz "${@/#/fuzz_}"

# shellcheck disable=SC2317 # xargs calls it
run_fuzzer() {
    local log=build/fuzz/$1.log seeds=tests/fuzz/corpus/$1
    mkdir -p "build/fuzz/corpus/$1" build/fuzz/failures
    [[ -d $seeds ]] || seeds=
    if "build/fuzz/tests/fuzz_$1" -max_total_time="$seconds" -timeout=25 -rss_limit_mb=4096 \
        -artifact_prefix="build/fuzz/failures/$1-" "build/fuzz/corpus/$1" ${seeds:+"$seeds"} \
        >"$log" 2>&1; then
        echo "$1: $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        echo "$1: FAILED; see $log"
        return 1
    fi
}

print_heading "Fuzzing $* for $seconds s each"
export -f run_fuzzer
export seconds
# shellcheck disable=SC2016 # for the inner shell
printf '%s\n' "$@" | xargs -n 1 -P "$JOBS" bash -c 'run_fuzzer "$1"' run_fuzzer
