#!/bin/bash
# `thinprof refresh` writes a profile that LLVM reads, and prints what changed.
source "$(dirname "$0")/../lib.sh"

printf '%s\n' flip:1000:0 ' 1: 900' ' 2: 100' gone:300:0 ' 1: 300' same:700:0 ' 1: 700' >old.prof
printf '%s\n' flip:2000:0 ' 1: 200' ' 2: 1800' born:580:0 ' 1: 580' same:1420:0 ' 1: 1420' >new.prof
cp old.prof current.prof
thinprof refresh --from current.prof --to new.prof -o current.prof >report
diff - report <<'END'
scale       new counts times 0.5
functions   1 kept, 1 changed, 1 added, 1 removed; 0 new ones left out as noise
samples     35.2% are in kept functions
thresholds  kept: hot 100, cold 99

              old total      new total  function
changed            1000           1000  flip
removed             300              0  gone
added                 0            290  born
END
llvm-profdata-22 merge --sample --text current.prof -o seen.txt
printf '%s\n' flip:1000:0 ' 1: 100' ' 2: 900' same:700:0 ' 1: 700' born:290:0 ' 1: 290' | diff - seen.txt

thinprof refresh --from current.prof --to new.prof -o again.prof >report
assert_has report '3 kept, 0 changed, 0 added, 0 removed'
cmp current.prof again.prof

thinprof refresh --from current.prof --to new.prof -o /dev/stdout 2>report | cmp - current.prof
assert_has report '3 kept'

assert_fails 'name the profiles with --from and --to' thinprof refresh --from old.prof -o out
assert_fails "'x' is not a tolerance" thinprof refresh --from old.prof --to new.prof -o out --tolerance x
assert_fails 'missing: cannot read' thinprof refresh --from old.prof --to missing -o current.prof
printf 'same:0:0\n 1: 0\n' >zero.prof
assert_fails 'zero.prof: every count is 0' thinprof refresh --from current.prof --to zero.prof -o current.prof
cmp current.prof again.prof

# A refresh that changes nothing does not touch the file, whichever tool wrote it and in any format.
llvm-profdata-22 merge --sample --extbinary old.prof -o llvm.prof
thinprof convert old.prof -o compressed.prof --compress
for file in old.prof llvm.prof compressed.prof; do
    touch -d 2020-01-01 $file
    thinprof refresh --from $file --to old.prof -o $file >report
    assert_equal "$(date -r $file +%F)" 2020-01-01
done

# Another format that was asked for, or other samples, still replace it.
thinprof refresh --from llvm.prof --to old.prof -o llvm.prof --format text >report
assert_has llvm.prof '^flip:1000:0$'
thinprof refresh --from current.prof --to new.prof -o old.prof >report
cmp current.prof old.prof
