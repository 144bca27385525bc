#!/usr/bin/env bash
# An inferred rename rule reaches every module and stage, and spares a version that still exists.
source "$(dirname "$0")/../annotate/build.sh"

print_library() {
    cat <<END
namespace lib { inline namespace $1 {
void leaf(int x) {
 if (x) {
  a(); $(printf 'c(); %.0s' {1..120})
 } else
  b();
}
} }
END
}
print_leaf_samples() { printf "%$1s%s\n" '' '1: 100000' '' "2: $2 a:$2" '' "4: $3 b:$3"; }

# The hot context nests a function of a third module, which the caller's module never names. The
# target of the indirect call is too large for ThinLTO to import unasked.
print_library v2 >leaf.cpp
cat >middle.cpp <<'END'
namespace lib { inline namespace v2 {
void leaf(int);
void middle(int x) {
 leaf(x);
}
} }
END
cat >caller.cpp <<'END'
namespace lib { inline namespace v2 { void middle(int); } }
extern "C" void caller(int x) {
 lib::middle(x);
}
END
printf 'extern "C" void dispatch(void (*f)(int), int x) {\n f(x);\n}\n' >dispatch.cpp
{
    printf 'caller:300000:100000\n 1: _ZN3lib2v16middleEi:300000\n  1: _ZN3lib2v14leafEi:300000\n'
    print_leaf_samples 3 10000 90000
    printf 'dispatch:300000:100000\n 1: _ZN3lib2v14leafEi:300000\n'
    print_leaf_samples 2 30000 70000
} >profile
sources=(leaf.cpp middle.cpp caller.cpp dispatch.cpp)
select_flags --profile profile --summaries summaries
for source in "${sources[@]}"; do compile_source "$source"; done
link_program "${sources[@]/%.cpp/.o}"
expected_ir=$'[postlink]\ncaller runs a: 10000\ndispatch runs a: 30000'
assert_ir <<<"$expected_ir"
thinprof replay --summaries summaries --json >replay.json
assert_has replay.json '"identical": *true'

# The report prints the rule as a remapping file, which has the same effect.
thinprof report --summaries summaries >report.txt
assert_has report.txt ' 2 +namespace +lib::v1 +lib::v2 +name N3lib2v1E N3lib2v2E$'
grep -o 'name N.*' report.txt >remapping
rm -rf ir
select_flags --profile profile --remapping-file remapping --no-match-stale
for source in "${sources[@]}"; do compile_source "$source"; done
link_program "${sources[@]/%.cpp/.o}"
assert_ir <<<"$expected_ir"

# Only the link sees that both versions exist.
print_library v1 >old.cpp
{ echo '_ZN3lib2v14leafEi:300000:100000' && print_leaf_samples 1 10000 90000; } >profile
build_program profile leaf.cpp old.cpp
assert_ir <<<$'[postlink repair]\n_ZN3lib2v14leafEi runs a: 10000\n_ZN3lib2v24leafEi entry: unknown'

# A module that declares only the new version still promotes a call to the former one.
sed -i 's/^void leaf/[[gnu::noinline]] &/' old.cpp
cat middle.cpp dispatch.cpp >both.cpp
printf 'dispatch:100000:100000\n 1: 100000 _ZN3lib2v14leafEi:100000\n' >>profile
build_program profile leaf.cpp old.cpp both.cpp
llvm-objdump -d --disassemble-symbols=dispatch program >dispatch.s
assert_has dispatch.s 'j.*<_ZN3lib2v14leafEi>'

python3 -B "$here/../stale/generated_renames.py" || fail "a generated rename was matched wrongly"
