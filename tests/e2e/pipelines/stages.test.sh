#!/usr/bin/env bash
# Without LTO and with full LTO, both stages and the late annotation run, and promotion is safe.
source "$(dirname "$0")/../annotate/build.sh"
((LLVM_VERSION >= 20)) || skip "LLVM $LLVM_VERSION supports only ThinLTO"

# build_with PIPELINE PROFILE SOURCE...: as build_program, with the IR of postlink wherever that runs.
build_with() {
    local source sources=("${@:3}")
    rm -rf ir
    select_flags --profile "$2"
    for source in "${sources[@]}"; do
        compile_source "$source" "$1" -mllvm -print-after=thinprof-postlink,thinprof-repair
    done
    sources=("${sources[@]%.*}")
    if [[ $1 == -fno-lto ]]; then
        clang marks.o "${sources[@]/%/.o}" -o program # with the system's linker, and no flags
    else
        link_program "${sources[@]/%/.o}" "$1"
    fi
}

cat >caller.c <<'END'
#include <stdio.h>
int remote(int), remote_context(int);
extern void undefined(void);
static int local(int x) { return x * 3; }
static int unreachable(int x) { undefined(); return x; }
static int is_enabled(void) { return 0; }
int (*volatile targets[])(int) = {local, remote};
__attribute__((noinline)) int dispatch(int (*target)(int), int x) {
    return target(x) + 1;
}
__attribute__((noinline)) int direct(int x) {
    return remote_context(x) + 1;
}
int main(int argc, char **argv) {
    if (is_enabled())
        targets[0] = unreachable;
    printf("%d %d %d\n", dispatch(targets[0], argc), dispatch(targets[1], argc), direct(argc));
}
END
cat >callee.c <<'END'
volatile int even_count, odd_count;
__attribute__((noinline)) void count_even(void) { even_count++; }
__attribute__((noinline)) void count_odd(void) { odd_count++; }
int remote(int x) { return x + 10; }
int remote_context(int x) {
    if (x % 2)
        count_odd();
    else
        count_even();
    return x;
}
END
cat >profile <<'END'
dispatch:9000:9000
 1: 9000 local:4000 remote:3000 unreachable:2000
local:4000:4000
 0: 4000
remote:3000:3000
 0: 3000
direct:36000:9000
 1: 9000
 1: remote_context:27000
  1: 9000
  2: 9000 count_odd:9000
  4: 0
  5: 9000
remote_context:3000:1000
 1: 1000
 2: 0
 4: 1000 count_even:1000
 5: 1000
END

# Only the module's own function is promoted, and LLVM then inlines it. A function that the
# optimiser deletes is not revived. The other module's context counts in the callee's own copy.
build_with -fno-lto profile caller.c callee.c
assert_prints $'4 12 2\na=0 b=0 c=0 d=0'
assert_ir <<'END'
[postlink]
dispatch calls local: 1
[repair]
dispatch calls local: -
[postlink repair]
dispatch calls remote: -
dispatch calls unreachable: -
direct calls remote_context: 1
[prelink postlink repair]
remote_context entry: 10000
remote_context branch remote_context:1: 90%
END

# The merged module has both targets, and the context is inlined with its own weights.
build_with -flto=full profile caller.c callee.c
assert_prints $'4 12 2\na=0 b=0 c=0 d=0'
assert_ir <<'END'
[postlink]
dispatch calls local: 1
dispatch calls remote: 1
[postlink repair]
dispatch calls unreachable: -
dispatch calls *: 1
direct calls remote_context: -
direct counts count_odd: 9000
remote_context counts count_even: 1000
END

# In a shared library, a promoted target may be interposed.
cat >library.c <<'END'
int get_value(void) { return 1; }
int (*volatile pointer)(void) = get_value;
int call_pointer(void) {
    return pointer() * 2;
}
END
cat >interposer.c <<'END'
int call_pointer(void);
int get_value(void) { return 21; }
int main(void) { return call_pointer() != 42; }
END
printf 'call_pointer:9000:9000\n 1: 9000 get_value:9000\nget_value:9000:9000\n 0: 9000\n' >profile
for pipeline in -fno-lto -flto=full; do
    thinprof cc --profile profile --summaries "summaries$pipeline" -- \
        clang -O2 $pipeline -fPIC -shared library.c -o library.so
    assert_has <(thinprof show "summaries$pipeline"/modules/*.postlink) 'promotion done'
    clang interposer.c "$PWD/library.so" -o program
    ./program || fail "$pipeline: the interposer did not run"
done

# lld's --wrap also redirects the references of the module that defines the target.
echo 'int call_pointer(void); int __wrap_get_value(void) { return 21; }
      int main(void) { return call_pointer() != 42; }' >wrapper.c
for pipeline in -fno-lto -flto=full; do
    thinprof cc --profile profile -- clang -O2 $pipeline library.c wrapper.c -Wl,--wrap=get_value -o program
    ./program || fail "$pipeline: the wrapper did not run"
done
