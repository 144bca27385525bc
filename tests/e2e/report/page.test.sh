#!/usr/bin/env bash
# The pages of report and replay, operated in Chromium. page/page.test.mjs has the cases.
source "$(dirname "$0")/../lib.sh"
command -v chromium >/dev/null || skip "chromium is not installed"
command -v node >/dev/null || skip "node is not installed"

python3 "$here/page/generate.py"
echo skipped >excluded
# The object is older than the profile, so postlink changes its branches.
thinprof cc --profile flipped.txt --exclude excluded -- clang++ -O2 -w -fPIC -c src/app.cpp
thinprof cc --profile profile.txt --exclude excluded --summaries s -- clang++ -shared app.o -o app
thinprof report --summaries s >report.txt
thinprof report --summaries s --html report.html
thinprof report --summaries s --html truncated.html --top 20 --no-sources
thinprof replay --summaries s --profile flipped.txt --html replay.html
assert_lacks report.html '(src|href)="|@import|url\([^#]'
assert_lacks truncated.html 'flags\[0\]'

# Source text is shown only if it is certain to be the function's.
mkdir copy
sed 's/left();/right();/' src/app.cpp >copy/app.cpp
thinprof report --summaries s --html other.html
assert_has other.html 'several different files fit'
sed -i '1s/^/\n/' copy/app.cpp
thinprof report --summaries s --html other.html --sources copy
assert_lacks other.html 'flags\[0\]'
assert_fails 'nowhere: cannot read' thinprof report --summaries s --html other.html --sources nowhere

node --test-reporter=spec "$here/page/page.test.mjs"
