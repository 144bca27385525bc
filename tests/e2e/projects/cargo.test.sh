#!/usr/bin/env bash
# The recipe for Cargo: stable rustc's bitcode gets weights, promotion and a C callee's context.
source "$(dirname "$0")/recipe.sh"
command -v cargo >/dev/null || skip "Rust is not installed"
rustc_llvm_version=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
((rustc_llvm_version <= LLVM_VERSION)) || skip "rustc's LLVM $rustc_llvm_version is newer than clang's"

mkdir src
printf '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2024"\n' >Cargo.toml
cat >src/main.rs <<'END'
use std::hint::black_box;
unsafe extern "C" {
    safe fn count_if(condition: i32) -> i32;
}
#[unsafe(no_mangle)]
fn triple(value: i32) -> i32 {
    value * 3
}
#[unsafe(no_mangle)]
#[inline(never)]
fn apply(operation: fn(i32) -> i32, value: i32) -> i32 {
    let operand = count_if(value);
    operation(operand) + 1
}
fn main() {
    println!("{}", apply(black_box(triple), black_box(1)));
}
END
cat >count.c <<'END'
volatile int taken, skipped;
int count_if(int condition) {
    if (condition)
        return ++taken;
    return skipped;
}
END
cat >app.prof <<'END'
apply:30000:10000
 2: 10000 triple:10000
 1: count_if:20000
  1: 10000
  2: 1000
  3: 9000
count_if:20000:10000
 1: 10000
 2: 9000
 3: 1000
triple:10000:10000
 1: 10000
END
thinprof cc --profile app.prof -- clang --target="$(rustc --print host-tuple)" -O2 -fPIC -c count.c
run_recipe Cargo "s|-- clang|--summaries $work/summaries & $PWD/count.o|; s/cargo build/& --offline/"
assert_equal "$(target/release/app)" 4
assert_lacks "$work/log" warning

thinprof explain --summaries "$work/summaries" apply >explained
assert_has explained 'count\.c:3 +b2 (89|90)\.[0-9]% \(was (9|10)\.[0-9]%\)'
assert_has explained 'postlink +main\.rs:13 +10,000 +done +triple'
thinprof replay --summaries "$work/summaries" --json >replay.json
assert_equal "$(jq -c '[.warnings, .heat]' replay.json)" '[[],[]]'
