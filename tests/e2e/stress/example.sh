# shellcheck shell=bash
# Builds the bundled example. Source it after lib.sh.
: "${here:?}"
example=$here/../../../tools/example

# Makes ./synth, and checks what it computes.
build_example() {
    local flags
    thinprof flags --compile --link --lines --compiler clang --profile "$example/synth.prof" >flag-lines
    mapfile -t flags <flag-lines
    clang -O2 -flto=thin -fuse-ld=lld "${flags[@]}" "$example"/*.c -o synth
    clang "$example"/*.c -o plain
    ./synth 3 5 >actual
    ./plain 3 5 >expected
    cmp actual expected
}
