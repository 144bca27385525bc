#!/usr/bin/env bash
# The benchmark's figures are computed correctly, and its changes to sources keep their meaning.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

tools=$here/../../../tools
export PYTHONPATH=$tools/bench PYTHONDONTWRITEBYTECODE=1 BENCH_DIR=$work/bench

python3 "$here/logic.py" "$tools/example/synth.prof"
for profile in *.prof; do
    llvm-profdata show --sample "$profile" >shown || fail "LLVM cannot read $profile"
done

# Many functions, so that every kind of edit falls on every kind of statement.
{
    echo 'extern "C" int printf(const char *, ...);'
    for n in {1..60}; do
        cat <<END
constexpr int fixed$n(int x) {
    if (x > 2)
        return 1;
    return x;
}
int step$n(int x) {
    if (x % 2)
        if (x % 3) x += fixed$n(x);
        else x -= $n;
    for (int i = 0; i < 3; i++)
        x += i;
    do { x++; }
    while (x % 5);
    switch (x % 4) { case 1: x *= 3; }
    static_assert(fixed$n(3) == 1, "if { step$n");
    return x % 1000;
}
END
    done
    echo "int main() { int x = 1; $(printf 'x = step%d(x); printf("%%d ", x);' {1..60}) }"
} >steps.cpp
clang++ -E steps.cpp -o steps.ii
clang++ -w steps.ii -o current

mkdir unedited edited drifted
python3 - <<'END'
from pathlib import Path
from drift import insert_lines
from edits import edit_sources

text = Path("steps.ii").read_text()
Path("drifted/steps.ii").write_text(insert_lines(text))
for edition in "unedited", "edited":
    for name, source in edit_sources({"steps.ii": text}, edition).items():
        Path(edition, name).write_text(source)
END
for edition in unedited edited drifted; do
    (cd "$edition" && clang -w -c ./*.i* && clang++ ./*.o -o program)
    assert_equal "$("$edition/program")" "$(./current)"
done
assert_has unedited/steps.ii 'step[0-9]+_impl'
assert_lacks edited/steps.ii '_impl'
assert_has edited/steps.ii '^if \(edit_on\)'
assert_has edited/steps.ii '^edit_call[0-9]'
assert_has drifted/steps.ii '^# [0-9]{3,} "steps.cpp"$'
