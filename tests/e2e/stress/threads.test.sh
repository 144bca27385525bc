#!/usr/bin/env bash
# lld runs many backends at once, and gives the same program as with one thread. In a build with
# ThreadSanitizer this also looks for data races, which show only when backends overlap; so it links
# several times.
source "$(dirname "$0")/../lib.sh"
source "$here/example.sh"

options=(--lines --compiler clang --profile "$example/synth.prof")
thinprof flags --compile "${options[@]}" >compile-flags
thinprof flags --link "${options[@]}" >link-flags
mapfile -t compile <compile-flags
mapfile -t link <link-flags
clang -O2 -flto=thin "${compile[@]}" -c "$example"/*.c
for jobs in 1 4 4 4 4 4 4; do
    THINPROF_DUMP=dump clang -O2 -flto=thin -fuse-ld=lld "${link[@]}" "-Wl,--thinlto-jobs=$jobs" \
        ./*.o -o "with-$jobs"
    cmp with-1 "with-$jobs"
done
assert_equal "$(find dump -name '*.postlink' | wc -l)" 4
