#!/usr/bin/env bash
# In each version of LLVM, tools/plugin/llvm/compat.h distinguishes the pipeline phases, and runs a
# backend as lld does.
source "$(dirname "$0")/../lib.sh"
source "$here/example.sh"

run_launcher() { thinprof cc --profile "$example/synth.prof" -- clang "$@"; }

THINPROF_DUMP=dump build_example
assert_equal "$(find dump -name '*.prelink' | wc -l) $(find dump -name '*.postlink' | wc -l)" '4 4'

mapfile -t compile < <(thinprof flags --compile --lines --compiler clang --profile "$example/synth.prof")
mapfile -t link < <(thinprof flags --link --lines --compiler clang --profile "$example/synth.prof")
[[ ${compile[*]} == *"thinprof-llvm$LLVM_VERSION.so"* ]] || fail "wrong plugin in ${compile[*]}"
for level in -O0 -O2; do
    for mode in -fno-lto -flto=full; do
        if ((LLVM_VERSION < 20)); then
            assert_fails 'thinprof needs ThinLTO' clang $level $mode "${compile[@]}" -c "$example/main.c"
        fi
        run_launcher $level $mode "$example"/*.c -o other-pipeline
        assert_equal "$(./other-pipeline 3 5)" "$(./plain 3 5)"
    done
    run_launcher $level -flto=thin -c "$example"/*.c
    clang $level -flto=thin -fuse-ld=lld "${link[@]}" ./*.o -o in-process
    run_launcher $level -flto=thin -fuse-ld=lld ./*.o -o by-backends
    assert_equal "$(./in-process 3 5)" "$(./plain 3 5)"
    assert_equal "$(./by-backends 3 5)" "$(./plain 3 5)"
done
for program in in-process by-backends; do llvm-objcopy -O binary -j .text $program $program.text; done
cmp in-process.text by-backends.text
