#!/usr/bin/env bash
# A Rust program keeps its profile when its hashes change, in both manglings. rustc has inlined two
# instances of a generic function, which in the legacy mangling differ only in their hashes.
source "$(dirname "$0")/../lib.sh"
command -v rustc >/dev/null || skip "Rust is not installed"
rustc_llvm_version=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
((rustc_llvm_version <= LLVM_VERSION)) || skip "rustc's LLVM $rustc_llvm_version is newer than clang's"

cat >app.rs <<'END'
use std::hint::black_box;
#[inline(always)]
fn test<T>(flag: bool, value: T) {
    if flag {
        black_box(value);
    }
}
#[inline(never)]
fn run(first: bool, second: bool) {
    test(first, 1u8);
    test(second, 2u32);
}
fn main() {
    run(black_box(true), black_box(false));
}
END
printf '#!/bin/sh\nexec thinprof cc --profile profile --summaries summaries -- clang "$@"\n' >thinprof-clang
chmod +x thinprof-clang

# check_mangling RUN FIRST_INSTANCE SECOND_INSTANCE KIND RUSTC_FLAG...: the names are the profile's.
check_mangling() {
    printf '%s:31000:10000\n 1: %s:19000\n  1: 10000\n  2: 9000\n' "$1" "$2" >profile
    printf ' 2: %s:12000\n  1: 10000\n  2: 2000\n' "$3" >>profile
    printf '%s:1:1\n 1: 1\n' "${1/3run/4main}" >>profile
    rm -rf summaries
    rustc -O -Cdebuginfo=limited -Ccodegen-units=1 -Clinker-plugin-lto -Clinker=./thinprof-clang \
        -Clink-self-contained=-linker "${@:5}" app.rs
    thinprof report --summaries summaries --min-applied 100 --json >report.json
    assert_equal "$(jq -c '.rename_rules | map([.kind, .functions])' report.json)" "[[\"$4\",4]]"
    assert_equal "$(thinprof replay --summaries summaries --json | jq .identical)" true
}

check_mangling _RNvCs1_3app3run _RINvCs1_3app4testhEB2_ _RINvCs1_3app4testmEB2_ crate_hash \
    -Csymbol-mangling-version=v0
# Only unstable options select the legacy mangling where it is no longer the default.
RUSTC_BOOTSTRAP=1 check_mangling _ZN3app3run17h0000000000000001E _ZN3app4test17h000000000000000{2,3}E \
    symbol_hash -Zunstable-options -Csymbol-mangling-version=legacy
