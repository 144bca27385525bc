#!/usr/bin/env bash
# Given the same execution counts, thinprof writes the samples that llvm-profgen does, for each kind
# of location and wherever the debug information is.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"
[[ $(uname -m) == x86_64 ]] || skip "the counts are made from x86-64 code"

driver=$(dirname "$THINPROF")/../tests/driver_symbolize
cp "$here"/../../../tools/example/*.[ch] .
cat >shapes.cpp <<'END'
namespace shapes {
template <class T> struct Sum {
    T total = 0;
    void add(T value) { total += value > 9 ? value / 3 : value; }
};
int add_all(const int *values, int count)
{
    Sum<int> sum;
    auto visit = [&](int value) __attribute__((noinline)) { sum.add(value); };
    for (int i = 0; i < count; i++)
        visit(values[i]);
    for (int i = 0; i < count; i++)
        sum.add(values[i] ^ i);
    return sum.total;
}
}
END

# build PROGRAM FLAG...
build() {
    clang -O2 -fuse-ld=lld -Wl,--build-id -fdebug-info-for-profiling "${@:2}" ./*.c shapes.cpp -o "$1"
}

# write_counts PROGRAM: an arbitrary count for each instruction, and for each direct call.
write_counts() {
    llvm-objdump -d --no-show-raw-insn -j .text "$1" | awk '
        $1 !~ /^[0-9a-f]+:$/ || $2 == "int3" { next }
        { sub(":", "", $1); count = 1 + NR * 37 % 101; ranges[++r] = $1 "-" $1 ":" count }
        $2 ~ /^call/ && sub("^0x", "", $3) { calls[++c] = $1 "->" $3 ":" count }
        END { print r; for (i = 1; i <= r; i++) print ranges[i]; print c; for (i = 1; i <= c; i++) print calls[i] }
    ' >"$1.counts"
}

# Head samples come from the first instruction here, and from the calls in llvm-profgen.
print_samples() { llvm-profdata merge --sample --text "$1" -o - | sed -E '/^[^ ]/s/:[0-9]+$//'; }

# assert_same_as_profgen PROGRAM: leaves the samples in PROGRAM.text.
assert_same_as_profgen() {
    write_counts "$1"
    "$driver" "$1.prof" "$1" "$1.counts"
    llvm-profgen --binary="$1" --unsymbolized-profile="$1.counts" --use-offset=0 --output=expected.prof \
        --profile-density-threshold=0 2>/dev/null
    print_samples "$1.prof" >"$1.text"
    print_samples expected.prof | diff - "$1.text" || fail "$1 differs from llvm-profgen"
    assert_has "$1.text" '^ +[0-9.]+: _ZN6shapes3SumIiE3addEi:'
}

build lines -gline-tables-only -flto=thin -Wl,--export-dynamic
assert_same_as_profgen lines
build full -gdwarf-4 -no-pie -ffunction-sections -fbasic-block-sections=all
assert_same_as_profgen full
build split -g -gsplit-dwarf
assert_same_as_profgen split
build flow -gline-tables-only -mllvm -enable-fs-discriminator
assert_same_as_profgen flow
llvm-profdata show --sample --show-sec-info-only flow.prof >sections
assert_has sections 'fs-discriminator'
build probes -gline-tables-only -fpseudo-probe-for-profiling
assert_same_as_profgen probes
assert_has probes.text CFGChecksum

# Stock clang reads the profile, recording section and all.
clang -O2 -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=lines.prof -Werror \
    -S -emit-llvm mixer.c
assert_has mixer.ll 'branch_weights'

# assert_same_samples PROGRAM ORIGINAL
assert_same_samples() {
    "$driver" other.prof "$1" "$2.counts"
    print_samples other.prof | diff "$2.text" - || fail "$1 differs from $2"
}

# A debug file is found by its link or by build id, and that of another build is not used.
mkdir -p stripped/.debug
llvm-objcopy --only-keep-debug --compress-debug-sections lines stripped/.debug/symbols
llvm-objcopy --strip-all --add-gnu-debuglink=stripped/.debug/symbols lines stripped/linked
assert_same_samples stripped/linked lines
build_id=$(llvm-readelf -n lines | sed -n 's/.*Build ID: //p')
mkdir -p "stripped/.build-id/${build_id:0:2}"
mv stripped/.debug/symbols "stripped/.build-id/${build_id:0:2}/${build_id:2}.debug"
llvm-objcopy --strip-all lines stripped/unlinked
assert_same_samples stripped/unlinked lines
rm -r stripped/.build-id
llvm-objcopy --only-keep-debug full stripped/.debug/symbols
assert_fails 'linked has no line tables' "$driver" other.prof stripped/linked lines.counts

# Split units are also found in a package, and in the object files of -gsplit-dwarf=single.
for flags in -gdwarf-5 '-gdwarf-5 -ffunction-sections' -gdwarf-4; do
    mkdir packaged
    # shellcheck disable=SC2086
    (cd packaged && clang -O2 -fdebug-info-for-profiling $flags -gsplit-dwarf=single -c ../*.c ../shapes.cpp)
    clang -fuse-ld=lld packaged/*.o -o single
    assert_same_as_profgen single
    llvm-dwp packaged/*.o -o single.dwp
    rm -r packaged
    assert_same_samples single single
    rm single.dwp
done

# Each missing piece is named, and the existing profile stays.
cp lines.prof kept.prof
rm ./*.dwo
assert_fails "split DWARF file '.*\.dwo'" "$driver" kept.prof split split.counts
clang -O2 -gline-tables-only ./*.c -o plain
assert_fails 'plain .* add -fdebug-info-for-profiling' "$driver" kept.prof plain lines.counts
cmp kept.prof lines.prof

# Objects of one kind add up, and one of another kind is left out.
cp lines copy
"$driver" both.prof lines lines.counts copy lines.counts probes /dev/null
llvm-profdata merge --sample lines.prof lines.prof -o expected.prof
assert_equal "$(print_samples both.prof)" "$(print_samples expected.prof)"
head -n 9 probes.counts >few.counts
"$driver" mixed.prof lines lines.counts probes few.counts 2>log
assert_has log 'probes is left out: it has pseudo-probes'
assert_equal "$(print_samples mixed.prof)" "$(<lines.text)"
