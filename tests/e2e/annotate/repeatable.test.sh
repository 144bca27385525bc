#!/usr/bin/env bash
# Equal inputs give equal bytes, and a build without a profile gives the code of a plain build.
source "$(dirname "$0")/build.sh"

example=$here/../../../tools/example

# In addition, C++ with a vtable, and with constructors that the optimiser can and cannot run.
cat >extra.cpp <<'END'
extern "C" int getpid();
struct Counter {
    Counter(int n) : n(n) {}
    virtual int next() { return n++; }
    int n;
} fixed(3), varying(getpid());
Counter *volatile chosen = &varying;
int first = chosen->next() + fixed.n;
END

# build_in_directory DIRECTORY JOBS [FLAG...]
build_in_directory() {
    mkdir -p "$1"
    cp "$example"/*.[ch] extra.cpp "$1"
    (
        cd "$1"
        clang -O2 -flto=thin "${compile_flags[@]}" "${@:3}" -fno-rtti -c ./*.c extra.cpp
        clang -O2 -flto=thin -fuse-ld=lld "${link_flags[@]}" "${@:3}" -Wl,--thinlto-jobs="$2" ./*.o -o program
    )
}

cp "$example/synth.prof" profile
select_flags --profile profile
build_in_directory first 1
build_in_directory second 4
mkdir -p other/nested
cp profile other/nested/copy
select_flags --profile other/nested/copy --cache other/cache
build_in_directory other/nested 2
for file in first/*.o first/program; do
    cmp "$file" "second/${file#*/}"
    cmp "$file" "other/nested/${file#*/}"
done

for flag_list in -O2 '-O3 -g'; do
    read -ra flags <<<"$flag_list"
    compile_flags=() link_flags=()
    build_in_directory plain 1 "${flags[@]}"
    select_flags
    build_in_directory recorded 1 "${flags[@]}"
    for build in plain recorded; do (cd $build && llvm-objdump -s -j .text -j .rodata -j .data -j .init_array program >code); done
    cmp plain/code recorded/code
done
