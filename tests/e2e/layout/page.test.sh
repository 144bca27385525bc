#!/usr/bin/env bash
# The layout sections of the report's page, in Chromium. page.test.mjs has the cases.
source "$(dirname "$0")/../lib.sh"
command -v chromium >/dev/null || skip "chromium is not installed"
command -v node >/dev/null || skip "node is not installed"
source "$(dirname "$0")/program.sh"

run_cc() { thinprof cc --recordable --profile p.prof "${options[@]}" -- clang -O2 "$@"; }

options=()
run_cc -c main.c classify.c scale.c idle.c
run_cc ./*.o -o app
record_run '<b>.layout' ./app 6

sed -i 's/x \* 5/x * 9/' scale.c
options=(--layout '<b>.layout' --summaries summaries)
run_cc -c scale.c
run_cc ./*.o -o app 2>warnings
run_cc -shared idle.o -o other 2>warnings
thinprof report --summaries summaries --html report.html
node --test-reporter=spec "$here/page.test.mjs"
