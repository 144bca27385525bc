#!/usr/bin/env bash
# A backend depends on the code that it imports, and not on the rest of the exporting module. After
# seeded edits of that module, a cached link is byte for byte an in-process one. SEED and STEPS
# choose another or a longer sequence.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

if ((LLVM_VERSION < 22)); then
    skip_part "lld $LLVM_VERSION cannot distribute backends"
    exit 0
fi

RANDOM=${SEED:-1}
modules=(main user library)
declare -A values=([cold]=1 [hot]=1 [table]=1 [helper]=1 [stores]=0 [recurses]=0 [aligned]=0)

# Importers refer to `state`, `table` and `helper`, so their names get the module's hash.
write_library() {
    local exponent=${values[aligned]}
    cat >library.c <<EOF
static int state;
static int table[4] __attribute__((aligned($((16 << exponent))))) = {3, ${values[table]}, 5, 7};
__attribute__((noinline)) static int helper(int x) {
    return x * ${values[helper]} + (${values[recurses]} && x > 999 ? helper(x / 3) * x : state);
}
int hot(int x) {
    state += ${values[hot]};
    return table[x & 3] + helper(x);
}
__attribute__((noinline)) int cold(int x) {
    if (${values[stores]})
        table[2] = x;
    return x * x * ${values[cold]};
}
EOF
}

cat >user.c <<'EOF'
int hot(int);
__attribute__((noinline)) int use(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += hot(i);
    return sum;
}
EOF
cat >main.c <<'EOF'
#include <stdio.h>
int use(int), cold(int), hot(int);
int main(int argc, char **argv) { printf("%d\n", use(100 * argc) + cold(argc) + hot(argc)); }
EOF
printf 'use:3000:1\n 1: 1\n 2: 1000\n 3: 1000 hot:1000\nhot:2000:1000\n 1: 1000\n 2: 1000\n' >p.prof
cc=(thinprof cc --profile p.prof -- ccache clang -O2 -w -fPIE)
read_flags --profile p.prof

# build_and_compare [LINK_OPTION...]
build_and_compare() {
    write_library
    zero_counts
    compile_all "${cc[@]}"
    link_all program "${cc[@]}" "$@"
    link_all in-process clang "${ldflags[@]}" -fPIE "$@"
    assert_same program in-process
    thinprof cache misses >miss_log
}

build_and_compare
assert_equal "$(count_backends)" 3
assert_has miss_log "backend of user.o for .*program: this machine has no earlier run"
llvm-nm program >symbols
assert_has symbols 'helper\.llvm\.[0-9]'

values[cold]=3
build_and_compare
assert_equal "$(count_compiles) $(count_backends)" "1 1"
assert_equal "$(<miss_log)" "compile of library.c for library.o: changed: its source file
backend of library.o for program: changed: its module"

values[hot]=3
build_and_compare
assert_equal "$(count_compiles) $(count_backends)" "1 3"
assert_has miss_log "backend of user.o for program: changed: library.o, from which it imports"

numbers=(cold hot table helper)
switches=(stores recurses aligned)
for ((step = 1; step <= ${STEPS:-8}; step++)); do
    if ((RANDOM % 2)); then
        values[${numbers[RANDOM % 4]}]=$((RANDOM % 9 + 1))
    else
        switch=${switches[RANDOM % 3]}
        values[$switch]=$((1 - values[$switch]))
    fi
    build_and_compare
done

# A relocatable output also shows the names of sections.
build_and_compare -r

if command -v ld.bfd >/dev/null; then
    link_all bfd "${cc[@]}" -fuse-ld=bfd
    values[cold]=11
    build_and_compare
    zero_counts
    link_all bfd "${cc[@]}" -fuse-ld=bfd
    assert_equal "$(count_backends) $(./bfd)" "1 $(./in-process)"
fi

sed -i 's/ 1: 1$/ 1: 2/' p.prof
zero_counts
compile_all "${cc[@]}"
thinprof cache misses >miss_log
assert_has miss_log "compile of user.c for user.o: changed: .*the samples of use"

# Archive members with one name are distinct jobs.
mkdir first second
cp user.o first/member.o
cp library.o second/member.o
llvm-ar qc members.a first/member.o second/member.o
thinprof cache clean --all >/dev/null
zero_counts
"${cc[@]}" main.o members.a -o archived
thinprof cache misses >miss_log
assert_has miss_log "backend of members.a\(member.o\) #2 for archived: this machine has no earlier run"

# The backend defines a clone of an imported static function, whose name has a placeholder. The
# address map and the pseudo-probes hold hashes of that name.
modules=(main library)
cat >library.c <<'EOF'
volatile int state;
#define TIMES_4(statement) statement statement statement statement
static int helper(int (*callback)(int)) {
    TIMES_4(TIMES_4(TIMES_4(state = state * 3 + callback(state);)))
    return state;
}
int run(int (*callback)(int)) { return helper(callback) + helper(callback); }
EOF
cat >main.c <<'EOF'
int run(int (*)(int));
static int square(int x) { return x * x; }
int main(void) { return run(square); }
EOF
printf 'other:1:1\n 1: 1\n !CFGChecksum: 1\n' >p.prof
read_flags --profile p.prof
options=(-g "-Wl,-mllvm=-import-instr-limit=5000,-mllvm=-force-specialization")
compile_all "${cc[@]}" -g
link_all program "${cc[@]}" "${options[@]}" 2>/dev/null
link_all in-process clang "${ldflags[@]}" -fPIE "${options[@]}" 2>/dev/null
llvm-nm program >symbols
assert_has symbols 'helper.*\.llvm\.[0-9]+\.specialized'
assert_has <(llvm-readelf -S program) ' \.pseudo_probe '
assert_same program in-process
