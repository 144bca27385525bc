#!/usr/bin/env bash
# Which links get an address map, and what --layout does with each linker and pipeline.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

objects=(main.o classify.o scale.o idle.o)
run_cc() { thinprof cc "${options[@]}" -- clang -O2 "$@"; }
count_maps() { llvm-readelf --sections "$1" | grep_or_empty -c llvm_bb_addr_map; }

# relink_program ARGUMENT...: links ./app, records it, and links it again with --layout.
relink_program() {
    options=(--profile p.prof)
    run_cc "${objects[@]}" "$@" -o app
    record_run layout.prof ./app 6
    options=(--profile p.prof --layout layout.prof)
    run_cc "${objects[@]}" "$@" -o app 2>warnings
}

# A program without line tables cannot be recorded, so it gets no map.
options=(--profile p.prof)
run_cc main.c classify.c scale.c idle.c -o app
assert_equal "$(count_maps app)" 0

run_cc -g -c main.c classify.c scale.c idle.c
run_cc "${objects[@]}" -Wl,--orphan-handling=place -o app
assert_equal "$(count_maps app)" 0
run_cc "${objects[@]}" -r -o all.o
assert_equal "$(count_maps all.o)" 0

linkers=(lld bfd gold)
[[ $(head -c 2 "$(command -v clang)") == '#!' ]] || linkers+=(mold) # it rejects a sanitizer's runtime
for linker in "${linkers[@]}"; do
    relink_program -fuse-ld="$linker" -Wl,--gc-sections
    assert_equal "$(<warnings)" ""
    assert_laid_out app
done

options=(--profile p.prof)
run_cc -g -flto=full -c main.c classify.c scale.c idle.c
relink_program -flto=full
expected_code=
assert_laid_out app

# Without LTO the link generates no code, so it can only order the functions.
options=(--profile p.prof)
run_cc -g -fno-lto -ffunction-sections -c main.c classify.c scale.c idle.c
relink_program -fno-lto
assert_has warnings 'layout\.prof has no block counts, so only functions are ordered'
assert_equal "$(./app 6)" "$expected_output"
llvm-nm -n app | awk '$3 ~ /^(main|classify|scale|add|mix|_start)$/ { print $3 }' >order
assert_equal "$(tail -n 1 order)" _start

# Without a profile, only --recordable adds the map.
options=()
run_cc -g main.c classify.c scale.c idle.c -o app
assert_equal "$(count_maps app)" 0
options=(--recordable --layout p.prof)
run_cc main.c classify.c scale.c idle.c -o app
expected_code=
assert_laid_out app
