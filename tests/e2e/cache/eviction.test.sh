#!/usr/bin/env bash
# Indexes count towards the cache's size limit, and neither eviction nor cleaning fails a build.
source "$(dirname "$0")/../lib.sh"

# write_profile COUNT: a profile whose index has some tens of kilobytes.
write_profile() {
    awk -v count="$1" 'BEGIN {
        printf "main:%d:1\n 0: %d\n", count * 1e6, count * 1e6
        for (i = 0; i < 1000; i++) printf "f%d:%d:1\n 1: %d\n", i, count + i, count + i
    }' >p.prof
}
get_cache_bytes() { thinprof cache --json | jq '.entries.bytes + .files.bytes'; }

write_profile 1
thinprof flags --compile --compiler clang --profile p.prof >/dev/null
limit_bytes=$(($(get_cache_bytes) * 3))
for count in {2..10}; do
    write_profile "$count"
    THINPROF_CACHE_SIZE=$limit_bytes thinprof flags --compile --compiler clang --profile p.prof >/dev/null
    cache_bytes=$(get_cache_bytes)
    ((cache_bytes <= limit_bytes)) || fail "the cache has $cache_bytes bytes, over $limit_bytes"
done

# These empty the cache at the worst moment: after thinprof has named its files to the child.
for program in clang ld.lld; do
    cat >"cleaning-$program" <<END
#!/bin/sh
thinprof cache clean --all >>cleaned || exit
exec $program "\$@"
END
    chmod +x "cleaning-$program"
done
echo 'int main(int argc, char **argv) { return argc > 1 ? argv[1][0] : 0; }' >main.c
thinprof cc --summaries old -- clang -O2 -g main.c -o old-program
thinprof cache publish release old
options=(--profile p.prof --baseline old)

thinprof cc "${options[@]}" -- clang -O2 -c main.c
thinprof cc "${options[@]}" -- clang -O2 main.o -o expected
thinprof cc --profile p.prof --baseline cache:release -- clang -O2 -c main.c
thinprof cc --profile p.prof --baseline cache:release -- ./cleaning-clang -O2 -c main.c
thinprof cc "${options[@]}" -- ./cleaning-clang -O2 -c main.c
thinprof cc "${options[@]}" -- ./cleaning-clang -O2 --ld-path="$PWD/cleaning-ld.lld" main.o -o actual
assert_has cleaned '^in use '
cmp expected actual

# No thinprof process runs between `flags` and the compiler, which cannot recreate a baseline.
thinprof flags --compile --lines --compiler clang "${options[@]}" >flag-lines
mapfile -t flags <flag-lines
clang -O2 -flto=thin "${flags[@]}" -c main.c -o expected.o
./cleaning-clang -O2 -flto=thin "${flags[@]}" -c main.c -o actual.o
cmp expected.o actual.o

# A limit that nothing fits in evicts after every write.
THINPROF_CACHE_SIZE=1 thinprof cc "${options[@]}" -- clang -O2 -c main.c
THINPROF_CACHE_SIZE=1 thinprof cc "${options[@]}" -- clang -O2 main.o -o actual
cmp expected actual
