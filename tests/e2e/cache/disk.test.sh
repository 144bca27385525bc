#!/usr/bin/env bash
# A full disk and a read-only cache, on real file systems in a mount namespace created for the test.
if [[ -z ${IN_NAMESPACE-} ]] && unshare -rm true 2>/dev/null; then
    IN_NAMESPACE=1 exec unshare -rm bash "$0"
fi
source "$(dirname "$0")/../lib.sh"
source "$here/client.sh"

mkdir disk
[[ -n ${IN_NAMESPACE-} ]] || skip "this system has no mount namespaces"
mount -t tmpfs -o size=1m tmpfs disk || skip "cannot mount a tmpfs"
on_exit umount "$PWD/disk"

reset_local_cache
put_entry disk/cache small small
for key in a b c; do put_entry disk/cache "$key" large; done
assert_lookup miss disk/cache a
assert_lookup hit disk/cache small small
assert_warned_once 'No space left on device; free some space'
assert_equal "$(find disk -name '*.tmp')" ""

# With its index in place, a build needs no more space in the cache.
example=$here/../../../tools/example
build_example() {
    local source
    for source in "$example"/*.c; do
        thinprof cc --profile "$example/synth.prof" --cache "$1" -- ccache clang -O2 -flto=thin \
            -c "$source"
    done
    thinprof cc --profile "$example/synth.prof" --cache "$1" "${@:3}" -- clang -O2 -flto=thin \
        -fuse-ld=lld ./*.o -o "$2"
}
build_example unlimited expected
thinprof flags --compile --compiler clang --profile "$example/synth.prof" --cache disk/build >/dev/null
cp "$example/synth.prof" disk/kept.prof
! cp large disk/filler 2>/dev/null || fail "the disk is not full"
build_example disk/build when-full 2>log
cmp expected when-full
assert_equal "$(grep -c . log)" 1

# What must be written fails cleanly, and leaves no partial file.
full='No space left on device; free some space'
assert_fails "$full" thinprof flags --compile --profile "$example/synth.prof" --cache disk/new
assert_fails "$full" thinprof convert "$example/synth.prof" -o disk/kept.prof
assert_fails "$full" build_example unlimited unrecorded --summaries disk/summaries
cmp "$example/synth.prof" disk/kept.prof
assert_equal "$(find disk -name '*.tmp')" ""

mount -o remount,ro disk
build_example disk/build when-read-only 2>log
cmp expected when-read-only
assert_equal "$(grep -c . log)" 1
assert_fails 'Read-only file system' thinprof flags --compile --profile "$example/synth.prof" \
    --cache disk/new
THINPROF_CACHE_READ_ONLY=1 build_example disk/new when-shared 2>log
cmp expected when-shared
assert_equal "$(cat log)" ""
reset_local_cache
for key in a b c; do put_entry disk/cache2 "$key" small; done
assert_lookup hit disk/cache small small
assert_warned_once 'Read-only file system'
assert_fails 'cannot remove: Read-only file system' thinprof cache clean --all --cache disk/cache
