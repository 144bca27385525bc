#!/usr/bin/env bash
# Probe, context-sensitive, pre-inlined and flow-sensitive profiles each reach the weights.
source "$(dirname "$0")/build.sh"

cat >callers.c <<'END'
void callee(int);
void left(int x) {
    callee(x);
}
void right(int x, void (*p)(int)) {
    p(x);
}
void rare_caller(int x) {
    callee(x);
}
int main(void) { left(1), right(0, callee), rare_caller(0); }
END
cat >callee.c <<'END'
void callee(int x) {
    if (x)
        a();
    else
        b();
}
END
output='a=1 b=2 c=0 d=0'
expected_by_context='[postlink repair]
left runs a: 90000
right runs a: 20000
right runs b: 80000'

# print_line_samples INDENT TAKEN_COUNT NOT_TAKEN_COUNT
print_line_samples() { printf '%s1: %d\n%s2: %d\n%s4: %d\n' "$1" $(($2 + $3)) "$1" "$2" "$1" "$3"; }
cat >contexts <<END
[left]:100000:100000
 1: 100000 callee:100000
[left:1 @ callee]:200000:100000
$(print_line_samples ' ' 90000 10000)
[right]:100000:100000
 1: 100000 callee:100000
[right:1 @ callee]:200000:100000
$(print_line_samples ' ' 20000 80000)
[rare_caller]:100:100
 1: 100 callee:100
[rare_caller:1 @ callee]:200:100
$(print_line_samples ' ' 60 40)
END
llvm-profdata merge --sample contexts -o contexts.bin
# The hot contexts are in another module and outweigh the base profile, so callee() includes them.
for profile in contexts contexts.bin; do
    build_program $profile callers.c callee.c
    assert_prints "$output"
    assert_ir <<END
$expected_by_context
[postlink]
left entry: 100000
rare_caller counts callee: 100
callee entry: 200100
callee runs a: 110060
END
done
for flags in "${compile_flags[*]}" "${link_flags[*]}"; do
    assert_has <(echo "$flags") 'use-iterative-bfi-inference'
done

# The profile generator's inlining decisions apply regardless of the counts.
cat >preinlined <<END
left:200000:100000
 1: callee:200000
$(print_line_samples '  ' 90000 10000)
  !Attributes: 1
rare_caller:200:100
 1: callee:200
$(print_line_samples '  ' 60 40)
  !Attributes: 2
END
build_program preinlined callers.c callee.c
assert_prints "$output"
assert_ir <<'END'
[postlink]
rare_caller calls callee: -
rare_caller runs a: 60
left counts callee: 100000
callee runs a: 90000
END

# Probes are numbered by block and then by call. Moving lines changes nothing.
for source in callers.c callee.c; do
    clang "${base[@]}" -fpseudo-probe-for-profiling -S -emit-llvm $source -o - >>descriptors.ll
done
print_checksum() { echo "$1!CFGChecksum: $(sed -En "s/.*, i64 ([0-9]+), !\"$2\"\}/\1/p" descriptors.ll)"; }
print_probe_samples() {
    printf '%s\n' "1: $(($2 + $3))" "2: $2" "3: $2 a:$2" "4: $3" "5: $3 b:$3" "6: $(($2 + $3))" | sed "s/^/$1/"
    print_checksum "$1" callee
}
cat >probes <<END
left:500000:100000
 1: 100000
 2: callee:400000
$(print_probe_samples '  ' 90000 10000)
$(print_checksum ' ' left)
right:500000:100000
 1: 100000
 2: callee:400000
$(print_probe_samples '  ' 20000 80000)
$(print_checksum ' ' right)
callee:80000:20000
$(print_probe_samples ' ' 12000 8000)
END
sed -i 's/{$/{\n\n/' callers.c callee.c
build_program probes callers.c callee.c
assert_prints "$output"
assert_ir <<<"$expected_by_context"$'\n[prelink postlink]\ncallee runs a: 12000'

# The bits of a discriminator above the eighth belong to the code generator, which loads them itself.
cat >flow <<END
callee:300000:100000
 3: 100000
 4: 10000
 4.256: 60000
 6: 30000
END
llvm-profdata merge --sample -profile-isfs flow -o flow.bin
build_program flow.bin callers.c callee.c
assert_prints "$output"
assert_ir <<<$'[prelink postlink repair]\ncallee runs a: 70000'
assert_has <(llvm-nm program) __llvm_fs_discriminator__
link_program callers.o callee.o -Wl,--opt-remarks-filename,remarks
assert_has <(cat remarks*) "NumSamples: +'30000'"
