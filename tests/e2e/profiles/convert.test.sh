#!/bin/bash
# `thinprof convert` agrees with llvm-profdata on every kind of profile, and clang reads its output.
source "$(dirname "$0")/../lib.sh"
source "$here/encodings.sh"
corpus=$here/../../fuzz/corpus/profile

assert_converts_in_encodings "$corpus/nested.prof" "${all_encodings[@]}"
for kind in probes contexts; do
    assert_converts_in_encodings "$corpus/$kind.prof" --text --extbinary \
        '--extbinary --use-md5 --compress-all-sections' \
        '--extbinary --convert-sample-profile-layout=nest'
done

# The compiler, unlike llvm-profdata, finds functions through the table of offsets.
cat >parse.c <<'C'
int parse(int x) {
    return x + 1;
}
C
for options in '' --compress '--format text'; do
    read -ra arguments <<<"$options"
    thinprof convert - -o - "${arguments[@]}" <"$corpus/nested.prof" >out.prof
    clang -O1 -g -S -emit-llvm -fprofile-sample-use=out.prof -fno-sample-profile-use-profi parse.c
    assert_has parse.ll 'function_entry_count", i64 611'
done

# Text says what it leaves out, and its MD5 names are still those when thinprof reads them back.
profdata merge --extbinary --use-md5 --prof-sym-list=symbols.txt "$corpus/nested.prof" -o md5.afdo
thinprof convert md5.afdo --format text -o md5.txt 2>warnings
assert_has warnings 'omits the symbol list'
assert_has warnings 'MD5'
thinprof convert md5.txt -o back.afdo
profdata merge --text back.afdo -o back.txt
cmp md5.txt back.txt

# A file can be converted in place, and a failure leaves the output alone.
cp "$corpus/nested.prof" same.prof
thinprof convert same.prof -o same.prof
thinprof convert "$corpus/nested.prof" -o other.prof
assert_fails 'parse.c:1: expected NAME:TOTAL:HEAD' thinprof convert parse.c -o same.prof
cmp same.prof other.prof
assert_fails 'No space left.*free some space' thinprof convert same.prof -o /dev/full
assert_fails 'name the output' thinprof convert same.prof
assert_fails "'gcc' is not a format" thinprof convert same.prof -o out --format gcc

# An output stays what it was: a link, private, or the standard output.
mkdir releases
echo old >releases/7.prof
chmod 640 releases/7.prof
ln -s releases/7.prof current.prof
thinprof convert same.prof -o current.prof
cmp same.prof releases/7.prof
assert_equal "$(readlink current.prof) $(stat -c %a releases/7.prof)" 'releases/7.prof 640'
ln -s /proc/self/fd/1 stdout
echo first >log
thinprof convert same.prof -o stdout >>log
{ echo first && cat same.prof; } | cmp - log

# Files that are no sample profile are identified.
assert_fails 'missing.prof: cannot read: No such file' thinprof convert missing.prof -o out
: >empty.prof
assert_fails 'empty.prof: the profile is empty' thinprof convert empty.prof -o out
printf ':ir\nmain\n1\n1\n5\n' >counters.txt
llvm-profdata-22 merge counters.txt -o counters.profdata
llvm-profdata-22 merge --text counters.txt -o counters.proftext
for file in counters.profdata counters.proftext; do
    assert_fails "$file: this is an instrumentation profile" thinprof convert $file -o out
done
assert_fails 'a program or an object file' thinprof convert "$THINPROF" -o out
gzip <other.prof >other.gz
assert_fails 'compressed with gzip' thinprof convert other.gz -o out
[[ ! -e out ]] || fail "a rejected input left an output"
