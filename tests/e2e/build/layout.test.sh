#!/usr/bin/env bash
# A line profile enables the ext-TSP block layout, unless the link turns it off.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

disable_layout=-Wl,-mllvm=-enable-ext-tsp-block-placement=false

read_flags
assert_lacks ldflags ext-tsp

cp "$here"/../../../tools/example/*.[ch] "$here/../../../tools/example/synth.prof" .
read_flags --profile synth.prof
clang "${cflags[@]}" -c ./*.c
clang "${ldflags[@]}" ./*.o -lm -o flags-on
clang "${ldflags[@]}" "$disable_layout" ./*.o -lm -o flags-off
assert_differ flags-on flags-off

cc=(thinprof cc --profile synth.prof -- clang -O2)
"${cc[@]}" -c ./*.c
"${cc[@]}" ./*.o -lm -o cc-on
"${cc[@]}" "$disable_layout" ./*.o -lm -o cc-off
assert_differ cc-on cc-off
