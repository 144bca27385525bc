# shellcheck shell=bash
# Builds small programs with thinprof's flags, and keeps the IR after each of its passes.
source "$(dirname "$0")/../lib.sh"
here=$here/../annotate # also for the tests of other directories

clang -O1 -fPIC -c "$here/marks.c" -o marks.o
base=(-O2 -flto=thin -include "$here/marks.h")

# select_flags BUILD_OPTION...: chooses the flags of later compiles and links.
select_flags() {
    local printed_flags
    printed_flags=$(thinprof flags --compile --compiler clang "$@")
    read -ra compile_flags <<<"$printed_flags"
    printed_flags=$(thinprof flags --link --compiler clang "$@")
    read -ra link_flags <<<"$printed_flags"
}

# compile_source SOURCE [FLAG...]: makes an object of the same name.
compile_source() {
    clang "${base[@]}" "${compile_flags[@]}" -mllvm -print-after=thinprof-prelink \
        -mllvm -ir-dump-directory=ir -c "$@"
}

# link_program INPUT...: makes ./program. Its functions are exported, so that LTO keeps them.
link_program() {
    rm -f ir/*thinprof-postlink* ir/*thinprof-repair*
    clang++ -O2 -flto=thin -fuse-ld=lld -rdynamic "${link_flags[@]}" \
        -Wl,-mllvm=-print-after=thinprof-{postlink,repair} -Wl,-mllvm=-ir-dump-directory=ir \
        marks.o -o program "$@"
}

# build_program PROFILE SOURCE... [FLAG...]: selects flags, compiles and links. Each FLAG goes to both steps.
build_program() {
    local argument sources=() flags=()
    for argument in "${@:2}"; do
        if [[ $argument == -* ]]; then flags+=("$argument"); else sources+=("$argument"); fi
    done
    rm -rf ir
    select_flags --profile "$1"
    for argument in "${sources[@]}"; do compile_source "$argument" "${flags[@]}"; done
    sources=("${sources[@]%.*}")
    link_program "${sources[@]/%/.o}" "${flags[@]}"
}

# symbolise_counts COUNTS PROFILE: makes a text profile of ./program from counts by address.
symbolise_counts() {
    llvm-profgen --binary=program --unsymbolized-profile="$1" --use-offset=0 --format=text \
        --output="$2" --profile-density-threshold=0
}

# Checks the IR against the lines on standard input; see expect.py.
assert_ir() { python3 -B "$here/expect.py" ir || fail "the IR is not as expected"; }

# assert_prints OUTPUT [ARGUMENT...]
assert_prints() {
    local output
    output=$(./program "${@:2}") || fail "the program failed"
    assert_equal "$output" "$1"
}
