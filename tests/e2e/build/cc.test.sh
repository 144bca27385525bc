#!/usr/bin/env bash
# Through `thinprof cc`, a change of profile rebuilds only the modules that depend on the changed records.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"
source "$(dirname "$0")/../cache/servers.sh"

options=()

# build_and_count PROFILE COMPILES BACKENDS: asserts how many of each had to run.
build_and_count() {
    local cc=(thinprof cc --profile "$1" "${options[@]}" -- ccache clang -O2 -g "-ffile-prefix-map=$PWD=.")
    zero_counts
    compile_all "${cc[@]}"
    link_all program "${cc[@]}"
    assert_equal "$(count_compiles) compiles, $(count_backends) backends" "$2 compiles, $(get_expected_backends "$3") backends"
}

# Backends are cached one by one where lld can distribute them.
get_expected_backends() { echo $((LLVM_VERSION >= 22 ? $1 : 0)); }

# assert_equals_cold_build PROFILE: compares with a build that has no launcher and no caches.
assert_equals_cold_build() {
    mkdir cold
    cp ./*.[ch] "$1" cold
    (
        cd cold
        read_flags --profile "$1" --cache cache
        compile_all clang "${cflags[@]}" -g "-ffile-prefix-map=$PWD=."
        link_all program clang "${ldflags[@]}"
    )
    assert_same program cold/program
    rm -r cold
}

mkdir one
cd one
write_program
write_profile a.prof 900 900 900
write_profile b.prof 100 900 900
write_profile c.prof 900 900 100

build_and_count a.prof 4 4
assert_runs program
assert_equals_cold_build a.prof
build_and_count a.prof 0 0
build_and_count b.prof 1 1
assert_equals_cold_build b.prof
build_and_count a.prof 0 0

# c.prof differs from a.prof only in a function that the program lacks, until a header adds it.
# The compiler's cache then holds an object made with c.prof, under the result key of a.prof.
build_and_count c.prof 0 0
echo '#define HAS_EXTRA_FUNCTION 1' >config.h
build_and_count c.prof 2 2
build_and_count a.prof 1 1
assert_equals_cold_build a.prof
build_and_count a.prof 0 0
build_and_count c.prof 0 0

# A header's function counts only in the modules where it can have run.
cp left.c idle.c "$work"
echo 'static inline int odd(int x) { return x % 9 ? x : 0; }' >odd.h
sed -i -e '1i#include "odd.h"' -e 's/x % 7/odd(x) % 7/' -e 's/x \* 3/odd(x) * 3/' left.c idle.c
print_inlining_profile() { printf '%s\n' left:0:0 " 1: odd:$1" "  0: $1" ' 9: 1000' " 10: $((1900 - $1))" | cat a.prof -; }
print_inlining_profile 900 >d.prof
print_inlining_profile 1000 >e.prof
build_and_count d.prof 3 4
build_and_count e.prof 1 1
assert_equals_cold_build e.prof
cp "$work/left.c" "$work/idle.c" .
build_and_count c.prof 0 0

# A relink alone uses a newer profile.
zero_counts
cp program old
link_all program thinprof cc --profile b.prof -- ccache clang -O2
assert_equal "$(count_compiles)" 0
assert_differ program old

# A new baseline, too, rebuilds only the modules whose queries have new results.
record_baseline() {
    compile_all thinprof cc -- clang -O2 -g
    link_all recorded thinprof cc --summaries "$1" -- clang -O2
}
record_baseline before
sed -i 's/if (x % 7)/\n&/' left.c
record_baseline after
options=(--baseline before)
build_and_count c.prof 4 4
options=(--baseline after)
build_and_count c.prof 1 1

# Stage options are part of every key.
options=(--max-promotions 1)
build_and_count c.prof 4 4

# Another checkout, with thinprof installed elsewhere, shares nothing but a server.
cd "$work"
start_nginx ''
options=(--cache "$url/thinprof")
export CCACHE_REMOTE_STORAGE=$url/ccache
mkdir -p two prefix/bin
cp one/*.[ch] one/*.prof two
cp "$THINPROF" prefix/bin
cp -r "$(dirname "$THINPROF")/../lib" prefix
cd one
XDG_CACHE_HOME=$work/cache1 CCACHE_DIR=$work/ccache1 build_and_count a.prof 4 4
cd ../two
export XDG_CACHE_HOME=$work/cache2 CCACHE_DIR=$work/ccache2 PATH=$work/prefix/bin:$PATH
build_and_count a.prof 0 0
assert_same program ../one/program
build_and_count b.prof 1 1
