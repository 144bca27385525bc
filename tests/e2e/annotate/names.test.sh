#!/usr/bin/env bash
# Functions find their samples through suffixes, hashed names and remapping rules, in both stages.
source "$(dirname "$0")/build.sh"

print_function() { printf '%s(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' "$1"; }
print_labeled_function() { printf 'void %s(int) __asm__("%s");\n' "$1" "$2" && print_function "void $1"; }
print_record() { printf '%s:20000:10000\n 1: 10000\n 2: %d\n 4: %d\n' "$1" "$2" $((10000 - $2)); }

{
    for name in promoted checked stacked parted split parent; do print_function "void $name"; done
    print_labeled_function outlined parent.omp_outlined
    print_labeled_function unsampled_part parent.other
    print_labeled_function jump_table checked.cfi_jt
    print_function 'static NOINLINE void local'
    echo 'void local_caller(int x) { local(x); }'
} >main.c
echo 'void local_caller(int); void importer(int x) { local_caller(x); }' >importer.c
{
    print_record promoted.llvm.123 1000
    print_record checked.cfi 2000
    print_record stacked.llvm.45.cfi 3000
    print_record parted.part.0 4000
    print_record split 6000
    printf 'split.cold:1000:0\n 4: 0\n'
    print_record parent 7000
    print_record parent.omp_outlined 500
    print_record local 8000
    printf 'importer:10000:10000\n 0: local_caller:10000\n  0: 10000 local:10000\n'
} >profile
exact='[prelink postlink repair]
split runs a: 6000
parent runs a: 7000
parent.omp_outlined runs a: 500
parent.other entry: unknown
checked.cfi_jt entry: unknown
local runs a: 8000'
build_program profile main.c importer.c
assert_has <(llvm-nm program) 'local\.llvm\.'
assert_ir <<END
$exact
promoted runs a: 1000
checked runs a: 2000
stacked runs a: 3000
parted branch parted:1: 60%
END
llvm-profdata merge --sample --use-md5 profile -o hashed
build_program hashed main.c importer.c
assert_ir <<<"$exact"$'\n[postlink]\nimporter calls local_caller: -'

# Same-named static functions have their own samples if their names are unique, whatever the profile's encoding.
for file in left right; do
    print_function 'static NOINLINE void helper' >$file.c
    echo "void $file(int x) { helper(x); }" >>$file.c
done
get_unique_name() { clang -funique-internal-linkage-names -S -emit-llvm -o - -include "$here/marks.h" "$1" | grep -om1 '_ZL6helperi[._a-z0-9]*'; }
left=$(get_unique_name left.c) right=$(get_unique_name right.c)
{ print_record "$left" 1000 && print_record "$right" 8000; } >profile
llvm-profdata merge --sample --use-md5 profile -o hashed
for profile in profile hashed; do
    build_program $profile left.c right.c -funique-internal-linkage-names
    assert_ir <<<"[prelink repair]"$'\n'"$left runs a: 1000"$'\n'"$right runs a: 8000"
done

# The suffix follows the path by which the file is compiled. Another is accepted if it is the only one.
print_record "$(get_unique_name ./left.c)" 3000 >profile
build_program profile left.c -funique-internal-linkage-names
assert_ir <<<"[prelink repair]"$'\n'"$left runs a: 3000"

# Without unique names, the profiled build distinguishes such functions only by their contexts.
cat >profile <<'END'
left:20000:10000
 0: helper:20000
  1: 10000
  2: 1000
  4: 9000
right:20000:10000
 0: helper:20000
  1: 10000
  2: 8000
  4: 2000
END
sed -i 's/NOINLINE //' left.c right.c
build_program profile left.c right.c
assert_ir <<<$'[prelink repair]\nleft runs a: 1000\nright runs a: 8000'

cat >renamed.cpp <<END
namespace now {
$(print_function 'void callee')
$(print_function 'NOINLINE void target')
void caller(int x, void (*p)(int)) {
    callee(x);
    p(x);
}
}
END
cat >profile <<END
_ZN3was6callerEiPFviE:30000:10000
 1: _ZN3was6calleeEi:20000
  1: 10000
  2: 9000
  4: 1000
 2: 10000 _ZN3was6targetEi:10000
$(print_record _ZN3was6targetEi 2000)
END
echo 'name 3was 3now' >rules
rm -r ir
select_flags --profile profile --remapping-file rules --no-match-stale
compile_source renamed.cpp
link_program renamed.o
assert_ir <<'END'
[postlink repair]
_ZN3now6callerEiPFviE runs a: 9000
_ZN3now6callerEiPFviE runs _ZN3now6targetEi: 10000
_ZN3now6targetEi runs a: 2000
END
