# shellcheck shell=bash
# Runs the recipes of docs/build-systems.md on a project of one library and one program.
source "$(dirname "$0")/../lib.sh"
example=$here/../../../tools/example

clang -O2 "$example"/*.c -o plain
mkdir project
cd project
cp "$example"/*.[ch] .
cp "$example/synth.prof" app.prof
export THINPROF_DUMP=$work/dump

# print_recipe HEADING: the first shell block of that section, for the LLVM under test.
print_recipe() {
    awk -v heading="## $1" '
        $0 == heading { in_section = 1 }
        in_block && /^```/ { exit }
        in_block { print }
        in_section && /^```sh/ { in_block = 1 }' "$here/../../../docs/build-systems.md" | sed 's/-22\b//g'
}

# run_recipe HEADING [SED_SCRIPT]: the script edits the recipe. The output is in $work/log.
run_recipe() {
    local recipe
    recipe=$(print_recipe "$1" | sed "${2-}")
    [[ $recipe ]] || fail "docs/build-systems.md has no recipe for $1"
    rm -rf "$THINPROF_DUMP" "$XDG_CACHE_HOME"
    bash -ec "$recipe" >"$work/log" 2>&1 || fail "the recipe failed:"$'\n'"$(tail -n 40 "$work/log")"
}

# assert_optimised PROGRAM: it computes what a plain build does, and postlink has used the profile.
assert_optimised() {
    assert_equal "$("$1" 3 5)" "$("$work/plain" 3 5)"
    assert_lacks "$work/log" 'thinprof: warning'
    local summary
    for summary in "$THINPROF_DUMP"/*.postlink; do thinprof show "$summary"; done >"$work/shown"
    assert_has "$work/shown" 'origin sampled'
}
