#!/usr/bin/env bash
# usage: tools/setup/lint.sh [FILE...]
# Checks the formatting of the given files, or of all, and lints them. clang-tidy takes the compile
# commands from $BUILD_DIR (default: build), and runs $JOBS at a time.
set -euo pipefail

files=()
for file in "$@"; do files+=("$(realpath -- "$file")"); done
cd "$(dirname "$0")/../.."
: "${BUILD_DIR:=build}" "${JOBS:=$(nproc)}"
((${#files[@]})) || mapfile -t files < <(find .ci io summary prelink postlink tools tests -type f | sort)

formatted=() compiled=() shell=() python=()
for file in "${files[@]}"; do
    case $file in
    # Programs that tests compile: their line numbers are in profiles, and some are wrong on purpose.
    *tests/e2e/*.[ch] | *tests/e2e/*.cpp | *tests/fuzz/corpus/*) ;;
    *.c | *.cpp)
        formatted+=("$file")
        if grep -qF "\"file\": \"$(realpath -- "$file")\"" "$BUILD_DIR/compile_commands.json"; then
            compiled+=("$file")
        fi
        ;;
    *.h | *.hpp) formatted+=("$file") ;;
    *.sh | *.bash | *.ci/run) shell+=("$file") ;;
    *.py) python+=("$file") ;;
    esac
done

status=0
# run_check COMMAND -- FILE...: runs the command if there are files, and records a failure in `status`.
run_check() { [[ ${*: -1} == -- ]] || "$@" || status=1; }

# shellcheck disable=SC2317 # called through run_check
run_clang_tidy() {
    printf '%s\0' "${@:2}" |
        xargs -0 -n 1 -P "$JOBS" clang-tidy-22 --quiet -p "$BUILD_DIR" --extra-arg=-Wno-error
}

run_check clang-format-22 --dry-run -Werror -- "${formatted[@]}"
run_check shellcheck --exclude=SC2119,SC2120 --external-sources --source-path=SCRIPTDIR -- "${shell[@]}"
run_check flake8 --max-line-length=100 --extend-ignore=E203,W503 -- "${python[@]}"
run_check mypy --strict --cache-dir="$BUILD_DIR/mypy" -- "${python[@]}"
python3 tools/setup/check_includes.py || status=1
run_check run_clang_tidy -- "${compiled[@]}"
exit "$status"
