#!/usr/bin/env bash
# --summaries DIR is complete whichever caches hit, and changes neither objects nor programs.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

count_files() { find "$1" -name "*.$2" | wc -l; }

build_program() {
    compile_all ccache clang "${cflags[@]}"
    link_all program clang "${ldflags[@]}" -Wl,--thinlto-cache-dir=lto-cache "$@"
    assert_runs program
}

write_program
write_profile p.prof 900 100

read_flags --profile p.prof --summaries cold
cp cflags cold-cflags
THINPROF_DUMP=dump build_program
assert_equal "$(count_files cold prelink) $(count_files cold postlink) $(count_files cold list)" "4 4 1"
assert_equal "$(count_files dump prelink) $(count_files dump postlink)" "4 4"
llvm-readelf --sections program >sections
assert_lacks sections thinprof

# Neither stage runs this time, as the absent dump shows.
read_flags --profile p.prof --summaries warm
assert_same cflags cold-cflags
THINPROF_DUMP=second-dump build_program
[[ ! -e second-dump ]] || fail "a stage ran again"
diff -r cold warm

# A link that strips and removes unused sections, with a command line so long that it goes in response files.
read_flags --profile p.prof --summaries stripped
for ((i = 0; i < 6000; i++)); do echo "-Wl,--defsym=a_symbol_of_some_length_$i=$i"; done >long
build_program -s -Wl,--gc-sections @long
diff -r cold/modules stripped/modules

# The launcher gives the same summaries, also from its own cache.
for directory in launched launched-again; do
    compile_all thinprof cc --profile p.prof -- ccache clang -O2
    link_all program thinprof cc --profile p.prof --summaries $directory -- clang -O2
    diff -r cold $directory
done

# The option does not change the output or its build id, by any route.
read_flags --profile p.prof
plain_ldflags=("${ldflags[@]}")
read_flags --profile p.prof --summaries unchanged
for option in -Wl,--build-id -r -Wl,--thinlto-cache-dir=lto-cache; do
    link_all expected clang "${plain_ldflags[@]}" $option
    rm -rf unchanged
    link_all program clang "${ldflags[@]}" $option
    assert_same program expected
    assert_equal "$(count_files unchanged postlink)" 4
    link_all program thinprof cc --profile p.prof --summaries unchanged -- clang -O2 $option
    assert_same program expected
done

# A link that has none says why.
link_all program thinprof cc --profile p.prof --summaries absent -- clang -O0 2>messages
assert_has messages "no summaries were written to .*absent, because postlink does not run at -O0"
link_all /dev/null clang "${ldflags[@]}" 2>messages
assert_has messages "no summaries were written .* no regular file"

# A link that cannot write them fails, and leaves no program that make would consider up to date.
touch file
read_flags --profile p.prof --summaries file/directory
assert_fails "file/directory" link_all failed clang "${ldflags[@]}"
[[ ! -e failed ]] || fail "the failed link left its output"

# A baseline is found by its contents, from a directory or by name.
read_flags --profile p.prof --baseline cold
cp cflags cold-cflags
read_flags --profile p.prof --baseline warm
assert_same cflags cold-cflags
thinprof cache publish release cold >/dev/null
clang "${cflags[@]}" -c left.c -o from-directory.o
read_flags --profile p.prof --baseline cache:release
clang "${cflags[@]}" -c left.c -o by-name.o
assert_same from-directory.o by-name.o
find "$XDG_CACHE_HOME" -name '*.baseline' -exec truncate -s -1 {} +
read_flags --profile p.prof --baseline cache:release
clang "${cflags[@]}" -c left.c -o by-name.o
assert_same from-directory.o by-name.o
rm -r "$XDG_CACHE_HOME"
assert_fails "baseline file not found in the cache" clang "${cflags[@]}" -c left.c
