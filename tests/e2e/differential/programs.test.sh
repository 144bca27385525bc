#!/usr/bin/env bash
# Random programs print the same with a random profile as without thinprof. THINPROF_TEST_SEEDS
# replaces the seeds. Odd seeds build through `thinprof cc`, and even ones with `thinprof flags`.
# The seed also selects the pipeline.
source "$(dirname "$0")/../lib.sh"

csmith_include=/usr/include/csmith
pipelines=(-flto=full -flto=thin{,,,,} -flto=full -fno-lto -fno-lto)
((LLVM_VERSION >= 20)) || pipelines=(-flto=thin)

# set_compiler SEED SOURCE...: generates a profile, and sets the array `compiler` to use it, and
# `reference_compiler` to the same command without thinprof.
set_compiler() {
    local options=(--profile "$PWD/profile") flags
    reference_compiler=(clang -O2 "${pipelines[$1 % ${#pipelines[@]}]}" -fuse-ld=lld -w)
    python3 -B "$here/wrong_profile.py" "$@" >profile
    (($1 % 3 == 0)) || options+=(--no-match-stale)
    if (($1 % 2)); then
        compiler=(thinprof cc "${options[@]}" -- "${reference_compiler[@]}")
    else
        thinprof flags --compile --link --lines --compiler clang "${options[@]}" >flags.txt
        mapfile -t flags <flags.txt
        compiler=("${reference_compiler[@]}" "${flags[@]}")
    fi
}

# build_library_program SEED DIRECTORY COMPILER...: SEED selects the code model and the binding.
build_library_program() {
    local program_flags=('-fno-pic -no-pie' '-fPIE -pie' '-fPIC -pie') flags
    local library_flags=(-fPIC '-Wl,-Bsymbolic-functions' -fPIC -fno-semantic-interposition
        -fsemantic-interposition)
    read -ra flags <<<"${program_flags[$1 % 3]}"
    mkdir "$2"
    "${@:3}" -fPIC "${library_flags[$1 % 5]}" -shared library_*.c native.o -o "$2/libtargets.so"
    "${@:3}" "${flags[@]}" program_*.c -L"$2" -L. -lobserver -ltargets \
        -Wl,--allow-shlib-undefined,-z,lazy -o "$2/program"
    LD_LIBRARY_PATH=$2:. "$2/program" >"$2/output" || fail "seed $1: $2/program failed"
}

test_library_program() {
    python3 -B "$here/library_program.py" "$1"
    clang -fPIC -c native.c
    clang -fPIC -shared observer.c -o libobserver.so
    set_compiler "$1" program_*.c library_*.c native.c
    build_library_program "$1" expected "${reference_compiler[@]}"
    THINPROF_DUMP=$work/library-dumps build_library_program "$1" actual "${compiler[@]}"
    diff expected/output actual/output || fail "seed $1: the library program's output differs"
}

test_csmith_program() {
    local status=0
    csmith --seed "$1" --max-funcs 8 --max-block-depth 3 --no-argc >random.c
    clang -w -I$csmith_include random.c -o expected
    timeout 5 ./expected >expected.txt || status=$?
    if ((status == 124)); then
        skip_part "the csmith program of seed $1 does not terminate"
        return
    fi
    assert_equal "$status" 0
    assert_has expected.txt '^checksum = '
    set_compiler "$1" random.c
    THINPROF_DUMP=$work/csmith-dumps "${compiler[@]}" -I$csmith_include random.c -o actual
    ./actual >actual.txt || fail "seed $1: the csmith program failed"
    diff expected.txt actual.txt || fail "seed $1: the csmith program's output differs"
}

# run_seeds KIND DEFAULT_SEEDS: also lists the stages' decisions in KIND-decisions.
run_seeds() {
    local seed summary
    for seed in ${THINPROF_TEST_SEEDS:-$2}; do
        mkdir "$work/$1-$seed"
        cd "$work/$1-$seed"
        "test_$1_program" "$seed"
    done
    cd "$work"
    for summary in "$1-dumps"/*; do thinprof show "$summary"; done >"$1-decisions"
}

run_seeds library '1 2 3 4 5 6 7'
assert_has library-decisions 'decision .*promotion done .*inlining done'
assert_has library-decisions 'decision .*promotion absent'

[[ -d $csmith_include ]] || skip "csmith and libcsmith-dev are not installed"
run_seeds csmith '1 3 4 6'
assert_has csmith-decisions 'decision .*inlining done'
