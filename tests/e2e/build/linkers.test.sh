#!/usr/bin/env bash
# ld.bfd, gold and mold make the output of a link through `thinprof cc`, with lld's weights.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

((LLVM_VERSION >= 22)) || skip "LLVM $LLVM_VERSION has no linker plugin"

run_cc() { thinprof cc --profile p.prof "${options[@]}" -- clang -O2 "$@"; }

assert_linked_by() {
    llvm-readelf --sections --string-dump=.comment "$2" >description
    local linker=bfd
    ! grep -q LLD description || linker=lld
    ! grep -q gold-version description || linker=gold
    ! grep -q 'mold [0-9]' description || linker=mold
    assert_equal "$linker" "$1"
}

# Every count of every stage, without the names that each linker gives to archive members.
print_counts() {
    local function
    for function in left right; do
        thinprof explain "$function" --summaries "$1" --json | jq -c .views
    done
}

write_program
write_profile p.prof 900 100
options=()
compile_all run_cc -fPIC
echo 'volatile int is_registered; __attribute__((constructor)) void add(void) { is_registered = 1; }' >plugin.c
run_cc -fPIC -c plugin.c
llvm-ar rc libleft.a left.o
llvm-ar rc --thin libright.a right.o
llvm-ar rc libplugin.a plugin.o
for module in left right plugin; do run_cc -fno-lto -c "$module.c" -o "native-$module.o"; done
llvm-ar rc libnative.a native-left.o native-plugin.o
llvm-ar rc --thin libnative-thin.a native-right.o
inputs=(main.o idle.o -L. -lleft libright.a '-Wl,--whole-archive' libplugin.a '-Wl,--no-whole-archive')
echo 'V1 { global: left; local: *; };' >exports.map

options=(--summaries lld)
run_cc -fuse-ld=lld "${inputs[@]}" -o program
print_counts lld >expected-counts
assert_has expected-counts postlink

linkers=(bfd gold)
if [[ $(head -c 2 "$(command -v clang)") == '#!' ]]; then
    skip_part "mold does not start with a sanitizer's runtime"
else
    linkers+=(mold)
fi

for linker in "${linkers[@]}"; do
    options=(--summaries "$linker")
    run_cc -fuse-ld="$linker" "${inputs[@]}" -o cold
    assert_runs cold
    assert_linked_by "$linker" cold
    llvm-nm cold >symbols
    assert_has symbols is_registered
    print_counts "$linker" >counts
    assert_same counts expected-counts

    # A warm link runs no backend, and lists the profile but none of LTO's temporary objects.
    thinprof cache zero >/dev/null
    run_cc --ld-path="$(clang -print-prog-name="ld.$linker")" "${inputs[@]}" -o warm
    assert_equal "$(count_backends)" 0
    assert_same cold warm
    if [[ $linker != gold ]]; then # which has no such option
        run_cc -fuse-ld="$linker" "${inputs[@]}" -o warm -Wl,--dependency-file=warm.d
        assert_has warm.d 'p\.prof'
        assert_has warm.d 'libleft\.a'
        assert_lacks warm.d lto-llvm
        make --question --file warm.d warm
    fi

    options=(--summaries "$linker-in-process")
    THINPROF_DEBUG=1 run_cc -fuse-ld="$linker" "${inputs[@]}" -fsave-optimization-record \
        -o in-process 2>messages
    assert_has messages "linking in process"
    assert_same cold in-process
    print_counts "$linker-in-process" >counts
    assert_same counts expected-counts

    # The summaries of objects without LTO are read from the inputs that the linker loads.
    options=(--summaries "$linker-native")
    run_cc -fuse-ld="$linker" main.o idle.o libnative.a libnative-thin.a -o native
    expected_count=4
    [[ $linker != mold ]] || expected_count=5 # its trace also lists the unused member
    assert_equal "$(find "$linker-native" -name '*.postlink' | wc -l)" "$expected_count"

    options=()
    run_cc -fuse-ld="$linker" -shared left.o right.o -Wl,--version-script=exports.map -o libbranch.so
    assert_equal "$(llvm-nm -Dj --defined-only libbranch.so | grep -v '^V1')" left@@V1
    run_cc -fuse-ld="$linker" main.o right.o idle.o ./libbranch.so -o dynamic
    assert_runs dynamic

    # gold cannot copy the call graph of a profile, and mold would drop the bitcode.
    run_cc -fuse-ld="$linker" -r main.o native-left.o right.o -o partial.o
    run_cc -fuse-ld="$linker" partial.o idle.o -o from-partial
    assert_runs from-partial
    assert_linked_by "$linker" from-partial
done

# The merged module of full LTO has postlink too.
options=(--summaries full)
run_cc -flto -fuse-ld=bfd "${modules[@]/%/.c}" -o program
assert_runs program
print_counts full >counts
assert_has counts postlink
options=()

# A new profile redoes only the backends that it changes.
write_profile p.prof 900 100 100
thinprof cache zero >/dev/null
run_cc -fuse-ld=bfd "${inputs[@]}" -o program
assert_equal "$(count_backends)" 0
write_profile p.prof 100 100 900
run_cc -fuse-ld=bfd "${inputs[@]}" -o program
assert_equal "$(count_backends)" 1

# Without a profile, the code is that of LLVMgold.so alone, for each kind of output.
compile_all clang -O2 -flto=thin -fPIC
for kind in -pie -no-pie -r '-O1 -shared'; do
    read -ra flags <<<"-O2 -flto=thin -fuse-ld=bfd $kind"
    link_all stock clang "${flags[@]}"
    link_all wrapped thinprof cc -- clang "${flags[@]}"
    assert_same stock wrapped
done

# The linker prints a backend's warnings, also from the cache, and its errors.
echo 'int main(void) { __asm__(".warning \"from the backend\""); }' >warning.c
clang -O2 -flto=thin -c warning.c
clang -O2 -flto=thin -fuse-ld=bfd warning.o &>expected-messages
assert_has expected-messages "from the backend"
for _ in cold warm; do
    thinprof cc -- clang -O2 -fuse-ld=bfd warning.o &>messages
    assert_same messages expected-messages
done
write_failing_module
assert_fails "ld.bfd.*no_such_instruction" thinprof cc -- clang -O2 -fuse-ld=bfd failing.o

# An index shard cannot name this module, so its backend runs in the linker's process.
compile_all run_cc
cp left.o é.o
run_cc -fuse-ld=bfd main.o é.o right.o idle.o -o accented
assert_runs accented

# lld is recognised under any name.
printf '#!/bin/sh\nexec ld.lld "$@"\n' >renamed-linker
chmod +x renamed-linker
link_all program run_cc --ld-path="$PWD/renamed-linker"
assert_linked_by lld program

# A link that names no linker goes to clang's default linker if lld rejects it.
link_all program run_cc
assert_linked_by lld program
if [[ $(uname -m) == x86_64 ]]; then
    echo 'int main(int n, char **) { try { throw n; } catch (int) { return 0; } }' >large.cpp
    thinprof cc -- clang++ -O2 -mcmodel=large large.cpp -o large
    ./large
    thinprof cc -- clang++ -O2 -mcmodel=large large.cpp -Wl,--icf=all -o large
    assert_linked_by lld large
fi
printf '.text\n.quad main\n.section .note.GNU-stack,"",@progbits\n' >text_relocation.s
for argument in -Wl,--warn-section-align -Wl,-z,noindirect-extern-access text_relocation.s; do
    options=(--summaries "default$argument")
    link_all program run_cc "$argument" 2>messages
    assert_lacks messages 'lld|unknown'
    assert_runs program
    assert_linked_by bfd program
    print_counts "default$argument" >counts
    assert_has counts postlink
done
assert_fails "unknown argument" link_all program run_cc -fuse-ld=lld -Wl,--warn-section-align

# If both fail, the errors are those of a linker that knows the options.
assert_fails "undefined reference to .left" run_cc main.o -Wl,--warn-section-align
assert_fails "undefined symbol: left" run_cc main.o -Wl,--icf=safe
