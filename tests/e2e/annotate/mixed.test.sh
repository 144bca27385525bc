#!/usr/bin/env bash
# Objects that were compiled in every way link together, and a link without postlink fails.
source "$(dirname "$0")/build.sh"

function_names=(archived shared unoptimised plain native whole recorded other_profile)
for name in "${function_names[@]}" sampled instrumented; do
    printf 'void %s(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' "$name" >"$name.c"
done
cat >main.cpp <<END
extern "C" {
$(printf 'void %s(int);\n' "${function_names[@]}")
struct Guard { ~Guard() { d(); } };
struct Early { Early() { c(); } } early;
void thrower(int);
void catcher(int x, void (*p)(int)) {
    try {
        Guard guard;
        p(x);
    } catch (int) {
        c();
    }
}
void all(int x) {
$(printf '    %s(x);\n' "${function_names[@]}")
}
}
int main(int argc, char **) {
    void (*volatile p)(int) = thrower;
    all(argc), catcher(0, p), catcher(1, p);
}
END
printf 'extern "C" void thrower(int x) {\n if (x)\n  throw x;\n b();\n}\n' >thrower.cpp
print_samples() { printf '%s:20000:10000\n 1: 10000\n 2: %d\n 4: %d\n' "$1" "$2" $((10000 - $2)); }
{
    echo 'all:100000:10000'
    for i in "${!function_names[@]}"; do printf ' %d: 10000 %s:10000\n' $((i + 1)) "${function_names[i]}"; done
    for name in "${function_names[@]}"; do print_samples "$name" 8000; done
    printf 'catcher:31000:10000\n 3: thrower:20000\n  1: 10000\n  2: 1000\n  3: 9000\n 5: 1000 c:1000\n'
} >profile
print_samples other_profile 1000 >other

clang "${base[@]}" -c plain.c
clang "${base[@]}" -fno-lto -c native.c
clang "${base[@]}" -flto=full -c whole.c
select_flags
compile_source recorded.c -g
select_flags --profile other
compile_source other_profile.c
select_flags --profile profile
for source in main.cpp thrower.cpp archived.c; do compile_source $source; done
compile_source unoptimised.c -O0
compile_source shared.c -fPIC
llvm-ar rc archive.a archived.o thrower.o
clang -O2 -flto=thin -fuse-ld=lld -shared "${link_flags[@]}" shared.o -o libshared.so
assert_lacks <(llvm-nm libshared.so) thinprof
inputs=(main.o unoptimised.o plain.o native.o whole.o recorded.o other_profile.o archive.a ./libshared.so)
link_program "${inputs[@]}"
assert_prints 'a=8 b=1 c=2 d=2'
assert_ir <<'END'
[repair]
all calls archived: -
all calls plain: -
all calls recorded: -
all calls other_profile: -
all counts unoptimised: 10000
archived branch archived:1: 80%
unoptimised branch unoptimised:1: 80%
recorded branch recorded:1: 80%
other_profile runs a: 8000
plain entry: 10000
catcher calls thrower: -
catcher counts b: 9000
catcher counts c: 1000
END

# Objects from LLVM's own annotators keep their weights, and can be inlined and inlined into.
print_samples sampled 3000 >stock
echo 'void archived(int); void stock_caller(int x) { archived(x); }' >>sampled.c
printf 'stock_caller:10000:10000\n 0: 10000\n' >>stock
clang "${base[@]}" -fprofile-sample-use=stock -c sampled.c
clang "${base[@]}" -fprofile-generate -S -emit-llvm instrumented.c -o counted.ll
hash=$(sed -En 's/^@__profd_instrumented = .* \{ i64 -?[0-9]+, i64 ([0-9]+),.*/\1/p' counted.ll)
printf ':ir\ninstrumented\n%s\n2\n700\n300\n' "$hash" >counted.txt
llvm-profdata merge counted.txt -o counted
clang "${base[@]}" -fprofile-use=counted -g -c instrumented.c
for name in sampled instrumented; do
    printf 'void %s(int);\nvoid ours(int x) {\n %s(x);\n}\nint main(void) { ours(1); }\n' $name $name >ours.c
    { printf 'ours:10000:10000\n 1: 10000 %s:10000\n' $name && print_samples $name 9900; } >profile
    select_flags --profile profile
    compile_source ours.c
    THINPROF_DUMP=$name link_program ours.o $name.o archive.a
    assert_prints 'a=1 b=0 c=0 d=0'
    assert_ir <<END
[repair]
$name branch $name:1: 70%
ours calls $name: -
ours branch $name:1: 70%
END
    assert_has <(thinprof show "$name"/ours.c-*.postlink) 'origin foreign'
    [[ $name != sampled ]] || assert_ir <<<$'[repair]\nstock_caller calls archived: -'
done

remedy='thinprof.*thinprof flags --link'
assert_fails "$remedy" clang -O2 -flto=thin -fuse-ld=lld marks.o ours.o instrumented.o
assert_fails "$remedy" clang -O2 -flto=thin -fuse-ld=lld -shared -Wl,--gc-sections shared.o
