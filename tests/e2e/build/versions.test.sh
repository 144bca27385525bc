#!/usr/bin/env bash
# A clang or an lld of another version gets an error that says so.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

other_version=
for version in 19 22 16 15 14; do
    if ((version != LLVM_VERSION)) && command -v "clang-$version" >/dev/null; then
        other_version=$version
        break
    fi
done
[[ $other_version ]] || skip "no other version of clang is installed"

write_program
read_flags --cache cache
message="flags are for LLVM $LLVM_VERSION, but this compiler or linker is version $other_version"
assert_fails "$message" "clang-$other_version" "${cflags[@]}" -c idle.c
compile_all clang "${cflags[@]}"
if lld=$(type -P "ld.lld-$other_version"); then
    assert_fails "$message" link_all program clang "${ldflags[@]}" --ld-path="$lld"
else
    skip_part "ld.lld-$other_version is not installed"
fi

# With the compiler named, thinprof selects the plugin for it, or says that it has none.
mkdir -p prefix/bin path
cp "$THINPROF" prefix/bin
cp -r "$(dirname "$THINPROF")/../lib" prefix
other_plugin=prefix/lib/thinprof/thinprof-llvm$other_version.so
cp "prefix/lib/thinprof/thinprof-llvm$LLVM_VERSION.so" "$other_plugin"
prefix/bin/thinprof flags --compile --compiler "clang-$other_version" >printed
assert_has printed "$other_plugin"
rm "$other_plugin"
assert_fails "clang-$other_version is version $other_version, but this thinprof was built for LLVM" \
    prefix/bin/thinprof cc -- "clang-$other_version" -O2 -c idle.c

# With no compiler named, it skips a plugin whose compiler is not installed.
cp "prefix/lib/thinprof/thinprof-llvm$LLVM_VERSION.so" prefix/lib/thinprof/thinprof-llvm99.so
print_default_plugin() {
    env PATH="$work/path" CC="${1:-}" prefix/bin/thinprof flags --compile | grep -om1 'llvm[0-9]*\.so' | uniq
}
clang=$(type -P "clang-$LLVM_VERSION")
assert_equal "$(print_default_plugin)" llvm99.so
assert_equal "$(print_default_plugin "$clang")" "llvm$LLVM_VERSION.so"
ln -s "$clang" path/clang
assert_equal "$(print_default_plugin)" "llvm$LLVM_VERSION.so"
mv path/clang "path/clang-$LLVM_VERSION"
assert_equal "$(print_default_plugin)" "llvm$LLVM_VERSION.so"
ln -s "$clang" path/clang-99
assert_equal "$(print_default_plugin "$clang")" llvm99.so
