#!/usr/bin/env bash
# The bisection that docs/reports.md shows finds the one function whose annotation causes a failure.
source "$(dirname "$0")/program.sh"

# Simulates a failure that appears whenever first() gets its entry count.
run_test() { ! llvm-extract --func first a/util.c.o -S -o - | grep -E 'entry_count", i64 [1-9]' >/dev/null; }

build --profile profile.txt --summaries s
! run_test || fail "the whole profile should fail"
rebuild() { compile --profile profile.txt "$@"; }
# shellcheck disable=SC2016 # the backquotes are Markdown's
eval "$(sed -n '/^## Finding a bad function/,/^## /p' "$here/../../../docs/reports.md" |
    sed -n '/^```sh/,/^```$/{/```/!p}')" >out
assert_equal "$(cat out)" first
run_test || fail "excluding first() should pass"

# A list reads the same with a BOM, CRLF, spaces and comments, and an empty one names no function.
printf '\xef\xbb\xbf  first \r\n\r\n# a comment\r\n' >list.txt
rebuild --exclude list.txt
run_test || fail "the list should exclude first()"
rebuild --only list.txt
! run_test || fail "the list should include first()"
rebuild --only /dev/null
run_test || fail "an empty list should annotate nothing"
