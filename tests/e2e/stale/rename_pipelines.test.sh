#!/usr/bin/env bash
# A recording survives a new namespace and a renamed type: with lines and with pseudo-probes, in each
# pipeline, and in cached builds.
source "$(dirname "$0")/../annotate/build.sh"
source "$(dirname "$0")/../record/tracing.sh"
((LLVM_VERSION >= 20)) || skip "LLVM $LLVM_VERSION supports only ThinLTO"

# write_header NAMESPACE TYPE
write_header() {
    cat >lib.h <<END
namespace lib { inline namespace $1 {
struct $2 { int x; };
using Argument = $2;
void classify(Argument), handle(Argument);
template <int N> inline void divide(Argument value) {
    if (value.x % N)
        c();
    else
        d();
}
} }
END
}
cat >lib.cpp <<'END'
#include "lib.h"
NOINLINE void lib::classify(Argument value) {
    if (value.x % 10)
        a();
    else
        b();
    d();
}
void lib::handle(Argument value) {
    if (value.x % 5)
        a();
    else
        b();
    d();
}
END
cat >user.cpp <<'END'
#include "lib.h"
void (*volatile handler)(lib::Argument) = lib::handle;
extern "C" NOINLINE void use(int x) {
    lib::classify({x});
    lib::divide<4>({x});
    handler({x});
    b();
}
int main(int argc, char **) {
    for (int i = 0; i < 1000 * argc; i++)
        use(i);
}
END
expected_output='a=1700 b=1300 c=750 d=2250'

# record_version FLAG...: makes ./profile from the current header.
record_version() {
    clang++ "${base[@]}" -fno-lto -gline-tables-only -fdebug-info-for-profiling "$@" lib.cpp user.cpp \
        marks.o -o profiled
    record_command ./profiled >/dev/null
}

# assert_rules_apply PIPELINE CLASSIFY_SYMBOL FLAG...
assert_rules_apply() {
    rm -rf ir
    select_flags --profile profile
    compile_source lib.cpp user.cpp "$1" "${@:3}" -mllvm -print-after=thinprof-repair
    if [[ $1 == -fno-lto ]]; then
        clang++ marks.o lib.o user.o -o program
    else
        link_program lib.o user.o "$1"
    fi
    assert_prints "$expected_output"
    assert_ir <<END || fail "with $*"
[repair]
$2 runs a: 900
use runs c: 750
END
    [[ $1 == -fno-lto ]] || assert_ir <<<$'[repair]\nuse runs a: 800'
}

# build_cached PROFILE OUTPUT
build_cached() {
    local cc=(thinprof cc --profile "$1" --summaries summaries -- ccache clang++ "${base[@]}")
    "${cc[@]}" -c lib.cpp
    "${cc[@]}" -c user.cpp
    "${cc[@]}" lib.o user.o marks.o -o "$2"
}

# assert_cached_build PROFILE COMPILE_COUNT
assert_cached_build() {
    ccache --zero-stats >/dev/null
    build_cached "$1" cached
    assert_equal "$(ccache --print-stats | awk '$1 == "cache_miss" { print $2 }')" "$2"
    XDG_CACHE_HOME=$work/cold-$1 CCACHE_DISABLE=1 build_cached "$1" cold
    cmp cached cold || fail "the cached build with $1 is not the cold one"
}

# The rule stops applying once the profile has the new namespace too, although no record that it
# bound has changed. A refresh then replaces the former names.
write_header v2 Value
record_version
mv profile current
write_header v1 Value
record_version
write_header v2 Value
{ cat profile && printf '_ZN3lib2v25otherEv:1:0\n 1: 0\n'; } >both
assert_cached_build profile 2
assert_cached_build both 2
assert_cached_build profile 0
thinprof refresh --from profile --to current --summaries summaries -o refreshed >/dev/null
assert_cached_build refreshed 2

# rename_rules.test.sh has lines with ThinLTO.
for keys in -fno-pseudo-probe-for-profiling -fpseudo-probe-for-profiling; do
    write_header v1 Value
    record_version $keys
    pipelines=(-flto=full)
    [[ $keys == -fno-* ]] || pipelines+=(-flto=thin -fno-lto)
    for pipeline in "${pipelines[@]}"; do
        write_header v2 Value
        assert_rules_apply "$pipeline" _ZN3lib2v28classifyENS0_5ValueE $keys
        write_header v2 Variant
        assert_rules_apply "$pipeline" _ZN3lib2v28classifyENS0_7VariantE $keys
    done
done
