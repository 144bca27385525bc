#!/usr/bin/env bash
# usage: THINPROF=$PWD/build/release/bin/thinprof tests/summaries/make.sh
# Writes the checked-in summaries of the current format version, and the fuzz seeds. Once a version
# is released its files must stay as they are: raise TP_SUMMARY_VERSION, and add a test of the new.
source "$(dirname "$0")/../e2e/lib.sh"
tests=$here/..
source "$here/../e2e/report/building.sh"
cp -r "$tests/e2e/report/program/." .
columns=$(dirname "$THINPROF")/../tests/driver_columns

build --profile profile.txt --summaries s
for stage in prelink postlink; do
    summary=$(echo s/modules/main.c.*."$stage")
    version=$(($(od -An -j4 -N1 -tu1 "$summary")))
    cp "$summary" "$here/v$version.$stage"
    "$columns" "$summary" "$tests/fuzz/corpus/summary/main.$stage"
done
cp "$summary" "$tests/fuzz/corpus/summary/encoded"
cp s/programs/*.list "$tests/fuzz/corpus/list/program"

# Moved lines, an inlined context and a contradicted hint.
sed -i 's|^    if (x & 7)|\n\n\n&|' main.c
sed -i 's/ 6: 10000 order:10000/ 6: order:20000\n  2: 10000\n  3: 10000/' profile.txt
build --profile profile.txt --summaries s
"$columns" s/modules/main.c.*.postlink "$tests/fuzz/corpus/summary/moved.postlink"
hinted=(s/modules/util.c.*.prelink)
"$columns" "${hinted[0]}" "$tests/fuzz/corpus/summary/hinted.prelink"
