#!/usr/bin/env bash
# usage: tools/example/run.sh DIRECTORY [BLOCKS]
# Builds the example in DIRECTORY, records its profile, builds it again with that, and shows what thinprof did.
# thinprof must be on the path. BLOCKS sets the length of the timed runs.
set -euo pipefail

example=$(cd "$(dirname "$0")" && pwd)
clang=clang-${LLVM_VERSION:-22}
blocks=${2:-30000}
mkdir -p "${1:?usage: $0 DIRECTORY [BLOCKS]}"
cd "$1"
cp "$example"/*.[ch] .

print_heading() { printf '\n== %s\n' "$*"; }

# Prints a command line as a user would type it, then runs it.
show_and_run() {
    echo "\$ $1"
    eval "$1"
}

# extract_section TITLE: the lines from that heading up to the next empty line.
extract_section() { sed -n "/^$1/,/^\$/p" | sed '/^$/d'; }

# show_clipping_branch FUNCTION STAGE: the function's copies of the branch in limit(), as that stage left them.
show_clipping_branch() {
    echo "\$ thinprof explain $1 --summaries summaries"
    thinprof explain "$1" --summaries summaries | extract_section "After $2" |
        grep -E '^After|^ +block |limit\.c:5 '
}

# Prints the minimum CPU time of five runs, in seconds. The program's output goes to PROGRAM.out.
measure_seconds() {
    local TIMEFORMAT=%3U LC_ALL=C
    for _ in 1 2 3 4 5; do time "./$1" 10 "$blocks" >"$1.out"; done 2>&1 | sort -n | sed -n 1p
}

print_heading "Building four modules with ThinLTO, and recording a run"
show_and_run "thinprof cc --recordable -- $clang -O2 *.c -o plain"
show_and_run "thinprof record -o synth.prof -- ./plain 10 1000"

print_heading "Building them again with the profile"
show_and_run "thinprof cc --profile synth.prof -- $clang -O2 -c *.c"
show_and_run "thinprof cc --profile synth.prof --summaries summaries -- $clang -O2 *.o -o optimised"

print_heading "Before postlink, the branch in limit() has one set of weights for both of its callers"
show_clipping_branch limit prelink

print_heading "Postlink inlines it into main() twice, and gives each copy its own"
show_clipping_branch main postlink

print_heading "Postlink also promotes the call through a pointer, to functions of another module"
echo "\$ thinprof report --summaries summaries"
thinprof report --summaries summaries | extract_section "Indirect calls"

print_heading "Run time"
without=$(measure_seconds plain) with=$(measure_seconds optimised)
if ! cmp -s plain.out optimised.out; then
    echo "error: the two programs print different results; see $PWD/*.out" >&2
    exit 1
fi
echo "  without a profile  $without s"
echo "  with thinprof      $with s"
echo "  both print         $(<plain.out)"
printf '\nThe programs and their summaries are in %s\n' "$PWD"
