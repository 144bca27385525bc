#!/usr/bin/env bash
# Builds without LTO, with full LTO, with fat objects and with all at once: their machine code,
# summaries, replays and compile caching.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/../build/program.sh"
((LLVM_VERSION >= 20)) || skip "LLVM $LLVM_VERSION supports only ThinLTO"

write_program
write_profile p.prof 900 900
cc=(thinprof cc --profile p.prof --summaries summaries -- ccache clang -O2)

# assert_summaries PIPELINE...: those of the postlink summaries. They cover the whole profile but for
# left_extra, and replay exactly.
assert_summaries() {
    thinprof show summaries/modules/*.postlink >shown
    assert_equal "$(awk '$1 == "pipeline" { print $2 }' shown | sort | xargs)" "$*"
    assert_equal "$(find summaries -name '*.prelink' | wc -l)" 4
    thinprof report --summaries summaries --min-applied 66 >coverage.txt
    assert_equal "$(thinprof replay --summaries summaries --json | jq .identical)" true
    assert_equal "$(thinprof explain --summaries summaries --json left | jq -r '[.views[].stage] | length')" 3
    rm -r summaries
}

# assert_same_code FILE FILE
assert_same_code() {
    assert_equal "$(llvm-objdump -dr - <"$1")" "$(llvm-objdump -dr - <"$2")"
}

for options in -fno-lto -flto '-flto=auto -ffat-lto-objects'; do
    read -ra pipeline <<<"$options"
    # Without a profile, thinprof does not change the machine code.
    clang -O2 "${pipeline[@]}" -fuse-ld=lld "${modules[@]/%/.c}" -o plain
    thinprof cc -- clang -O2 "${pipeline[@]}" -fuse-ld=lld "${modules[@]/%/.c}" -o recorded
    assert_same_code recorded plain

    write_profile p.prof 900 900
    compile_all "${cc[@]}" "${pipeline[@]}"
    link_all program "${cc[@]}" "${pipeline[@]}"
    assert_runs program
    assert_lacks <(llvm-readelf -S program) thinprof
    if [[ $options == -fno-lto ]]; then
        assert_summaries no-lto no-lto no-lto no-lto
    else
        assert_summaries full-lto
    fi

    # A new profile recompiles only the module that it changes, to the object of a cold build.
    write_profile p.prof 900 100
    zero_counts
    compile_all "${cc[@]}" "${pipeline[@]}"
    assert_equal "$(count_compiles)" 1
    for module in left right; do
        thinprof cc --profile p.prof --cache cold -- clang -O2 "${pipeline[@]}" -c $module.c -o cold.o
        assert_same $module.o cold.o
    done
done

# A link that takes the native code of fat objects gets the result of their own postlink.
link_all program "${cc[@]}"
assert_summaries no-lto no-lto no-lto no-lto
link_all program gcc
assert_runs program
assert_lacks <(llvm-readelf -S program) thinprof

# All pipelines in one link, through flags. Only the archive members that it extracts have summaries.
read_flags --profile p.prof --summaries summaries
echo 'int unused(void) { return 0; }' >unused.c
clang "${cflags[@]}" -c main.c
clang "${cflags[@]}" -flto=full -c left.c
clang "${cflags[@]}" -fno-lto -c right.c idle.c unused.c
llvm-ar rc 'lib(1).a' unused.o right.o
mkdir thin
llvm-ar rcT thin/lib.a unused.o idle.o
clang "${ldflags[@]}" main.o left.o 'lib(1).a' thin/lib.a -o program
assert_runs program
assert_summaries full-lto no-lto no-lto thin-lto

# A corrupt section names its object.
echo corrupt >section
llvm-objcopy --update-section .thinprof.summaries=section right.o
assert_fails 'right.o: the section .thinprof.summaries is corrupt' \
    clang "${ldflags[@]}" main.o left.o right.o idle.o -o program

# Nothing requires postlink at -O0, where it does not run.
for options in -fno-lto -flto=full '-flto=full -ffat-lto-objects' '-flto=thin -ffat-lto-objects'; do
    read -ra pipeline <<<"$options"
    clang "${cflags[@]}" -O0 "${pipeline[@]}" -c main.c
    clang "${ldflags[@]}" -O0 main.o left.c right.c idle.c -o program 2>messages
    assert_runs program
done

# A stale profile is matched against a baseline from the same pipeline.
for pipeline in -fno-lto -flto; do
    write_program
    rm -rf baseline summaries
    thinprof cc --summaries baseline -- clang -O2 $pipeline -g -fdebug-info-for-profiling \
        "${modules[@]/%/.c}" -o program
    sed -i 's/^    if (x % 7)/\n\n\n&/' left.c
    thinprof cc --profile p.prof --baseline baseline --summaries summaries -- \
        clang -O2 $pipeline "${modules[@]/%/.c}" -o program
    thinprof explain --summaries summaries --json left >explained
    assert_equal "$(jq -r '.used == .samples and .match != "fresh"' explained)" true
    assert_equal "$(jq -c '[.views[-1].blocks[].count]' explained)" '[1000,900,100,1000]'
done

# With probes, equal inputs give equal native objects.
for index in {1..12}; do echo "int scale$index(int x) { return x * $index; }"; done >many.c
printf 'scale1:10:10\n 1: 10\n !CFGChecksum: 4294967295\n' >probes.prof
for name in first second; do thinprof cc --profile probes.prof -- clang -O2 -fno-lto -c many.c -o $name.o; done
assert_has <(llvm-readelf -S first.o) pseudo_probe
assert_same first.o second.o

# With full LTO, explain finds a static function that merging has renamed.
cat >cold.c <<'END'
volatile int sum;
void run(int);
static __attribute__((noinline)) void pick(int x) { sum = x; }
int main(int argc, char **argv) { pick(argc), run(argc); }
END
cat >hot.c <<'END'
extern volatile int sum;
static __attribute__((noinline)) void pick(int x) {
    if (x % 7)
        sum += x;
    else
        sum ^= sum;
}
void run(int x) {
    pick(x);
}
END
{ print_branch_record pick 900 && printf 'run:1000:1000\n 1: 1000 pick:1000\n'; } >statics.prof
thinprof cc --profile statics.prof --summaries statics -- clang -O2 -flto cold.c hot.c -o program
assert_equal "$(thinprof explain --summaries statics --json hot.c:2 | jq -c '[.views[-1] | .stage, .blocks[].count]')" \
    '["late",1000,900,100,1000]'

# Without LTO, objects keep the profile of their compile, and the report's advice names that cause.
write_profile p.prof 900 900
compile_all "${cc[@]}" -fno-lto
write_profile p.prof 100 100
link_all program thinprof cc --profile p.prof --summaries outdated -- clang -O2
assert_fails 'absent: first recompile the objects' thinprof report --summaries outdated --min-applied 50
