#!/bin/bash
# A profile is indexed once, and no change to it or to its index goes unnoticed.
source "$(dirname "$0")/../lib.sh"
driver=$(dirname "$THINPROF")/../tests/driver_index

# get_count PROFILE: what the index has for the first line of f.
get_count() { "$driver" store "$1" f | sed -n 's/^f //p'; }
get_file_status() { stat -c '%i %z' "$1"; }

# Parallel builds agree on one index, which is named by the profile's contents.
printf 'f:9:1\n 1: 100\n' >a.prof
for job in 1 2 3 4 5 6; do "$driver" store a.prof >"path$job" & done
wait
index=$(sort -u path?)
assert_equal "$(echo store/index/*.tpi*)" "$index"
original_status=$(get_file_status "$index")
cp a.prof b.prof
assert_equal "$("$driver" store b.prof)" "$index"
assert_equal "$("$driver" store <(cat a.prof))" "$index"
assert_equal "$(get_file_status "$index")" "$original_status"

# A rewrite in place is seen, however soon it comes, and even if the old time is put back.
for value in 101 102 103 104 105 106 107 108; do
    printf 'f:9:1\n 1: %d\n' $value 1<>b.prof
    touch -r a.prof b.prof
    assert_equal "$(get_count b.prof)" $value
done

# With a cached digest, a corrupt, truncated or deleted index is rebuilt.
rm -f store/index/*.memo
until [[ $(get_count a.prof) && -n $(find store -name '*.memo') ]]; do sleep 0.05; done
cp "$index" intact
printf X | dd of="$index" bs=1 seek=60 conv=notrunc status=none
assert_equal "$(get_count a.prof)" 100
cmp intact "$index"
truncate -s 50 "$index"
assert_equal "$(get_count a.prof)" 100
rm "$index"
assert_equal "$(get_count a.prof)" 100
for memo in store/index/*.memo; do echo garbage >"$memo"; done
assert_equal "$(get_count a.prof)" 100
cmp intact "$index"
printf 'f:9:1\n 1: 200\n' 1<>a.prof
assert_equal "$(get_count a.prof)" 200

# The remapping file is part of what the index is made from.
echo 'encoding 1f 1g' >rules
assert_equal "$(REMAPPING=rules "$driver" store a.prof g h | tail -n +2)" 'g 200'
echo 'encoding 1f 1h' 1<>rules
assert_equal "$(REMAPPING=rules "$driver" store a.prof g h | tail -n +2)" 'h 200'

# Failures name their cause and leave no index.
assert_fails 'missing.prof: cannot read' "$driver" other missing.prof
assert_fails 'a.prof/index.*cannot create the directory' "$driver" a.prof a.prof
echo 'f:1' >bad.prof
assert_fails 'bad.prof:1: expected' "$driver" other bad.prof
truncate -s 9G huge.prof
assert_fails 'larger than the limit of 8 GiB' "$driver" other huge.prof
assert_equal "$(find other -name '*.tpi*')" ""
