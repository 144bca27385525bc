#!/usr/bin/env bash
# The Debian package contains everything that a build needs, and lists its dependencies.
source "$(dirname "$0")/../lib.sh"
source "$here/installed.sh"
command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is not installed"

cpack --config "$build_tree/CPackConfig.cmake" -B packages >log 2>&1 || fail "$(cat log)"
dpkg-deb --field packages/thinprof_*.deb Depends >depends
for package in "clang-$LLVM_VERSION" "lld-$LLVM_VERSION" libcurl4 libzstd1 libjansson4 libdw1 libzydis; do
    assert_has depends "$package"
done
dpkg-deb --extract packages/thinprof_*.deb root
build_installed_example "$PWD/root/usr"
record_installed_example "$PWD/root/usr"

# Debian's own C++ library suffices, though it is older than that of the compiler that built this.
debian_libraries=$(dirname "$(dpkg --listfiles "libstdc++6:$(dpkg --print-architecture)" |
    grep '/libstdc++\.so\.6$')")
for file in root/usr/lib/thinprof/thinprof-*llvm*; do
    LD_LIBRARY_PATH=$debian_libraries ldd "$file" >libraries 2>&1
    assert_has libraries "$debian_libraries/libstdc"
    assert_lacks libraries 'not found'
done
