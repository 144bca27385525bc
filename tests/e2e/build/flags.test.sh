#!/usr/bin/env bash
# The flags of `thinprof flags` never give a stale result, with ccache and lld's cache.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

build_program() {
    compile_all ccache clang "${cflags[@]}"
    link_all "$1" clang "${ldflags[@]}" -Wl,--thinlto-cache-dir=lto-cache
}

disassemble_program() { llvm-objdump -d "$1" | tail -n +3; }

write_program

# Without a profile, the machine code is that of a plain build.
compile_all clang -O2 -flto=thin
link_all plain clang -O2 -flto=thin -fuse-ld=lld
read_flags
build_program recorded
assert_equal "$(disassemble_program recorded)" "$(disassemble_program plain)"

# A profile that is overwritten never gives a stale hit: old flags fail, and new flags follow it.
write_profile p.prof 900 900
read_flags --profile p.prof
build_program first
assert_runs first
write_profile p.prof 100 900
assert_fails "p.prof has changed since these flags" ccache clang "${cflags[@]}" -c idle.c -o x.o
assert_fails "p.prof has changed since these flags" \
    link_all second clang "${ldflags[@]}" -Wl,--thinlto-cache-dir=lto-cache
read_flags --profile p.prof
build_program second
assert_differ first second

# Flags outlive the cache.
rm -r "$XDG_CACHE_HOME" lto-cache "$CCACHE_DIR"
build_program third
assert_same second third

# A link that lacks the profile warns once, for all of its modules.
read_flags
link_all without-profile clang "${ldflags[@]}" 2>messages
assert_equal "$(grep -c 'warning: thinprof: .* but this link has none' messages)" 1
assert_runs without-profile

# Lists of names are checked against their digests too.
echo left >names
read_flags --profile p.prof --exclude names
clang "${cflags[@]}" -c left.c -o excluded.o
assert_differ left.o excluded.o
echo right >names
assert_fails "names has changed since these flags" clang "${cflags[@]}" -c left.c

# Paths with special characters survive a shell, and -Wl's splitting at commas.
special_path="it's a, \$b \\c"
mkdir "$special_path"
cp p.prof "$special_path/p.prof"
eval "clang -O2 -flto=thin -fuse-ld=lld $(thinprof flags --compile --link --compiler clang \
    --profile "$special_path/p.prof" --cache "$special_path" --summaries "$special_path/out") main.c left.c right.c idle.c -o special"
assert_runs special
[[ -d $special_path/out/programs ]] || fail "no summaries under $special_path"

# Another build of the plugin changes the flags, and refuses the old ones.
mkdir -p prefix/bin
cp "$THINPROF" prefix/bin
cp -r "$(dirname "$THINPROF")/../lib" prefix
PATH=$PWD/prefix/bin:$PATH read_flags --profile p.prof
plugin=prefix/lib/thinprof/thinprof-llvm$LLVM_VERSION.so
ccache clang "${cflags[@]}" -c idle.c
python3 - "$plugin" "$(llvm-readelf -n "$plugin" | sed -n 's/.*Build ID: //p')" <<'EOF'
import pathlib, sys
path, old = pathlib.Path(sys.argv[1]), bytes.fromhex(sys.argv[2])
path.write_bytes(path.read_bytes().replace(old, old[::-1]))
EOF
touch -d '1 minute' "$plugin"
assert_fails "installed thinprof has changed" ccache clang "${cflags[@]}" -c idle.c
cp cflags old-cflags
PATH=$PWD/prefix/bin:$PATH read_flags --profile p.prof
assert_differ cflags old-cflags

# A pseudo-probe profile adds the options that LLVM's loader would have turned on.
printf 'left:100:10\n 1: 10\n !CFGChecksum: 1\n' >probes.prof
read_flags --profile probes.prof
assert_has cflags '^-fpseudo-probe-for-profiling$'
if ((LLVM_VERSION < 21)); then assert_has ldflags 'enable-ext-tsp-block-placement'; fi
assert_has ldflags 'use-iterative-bfi-inference'

# A warning about the profile is an error only on explicit request.
echo '__attribute__((nodebug)) int left(int x) { return x; }' >nodebug.c
read_flags --profile p.prof
clang -Werror "${cflags[@]}" -Werror -c nodebug.c 2>messages
assert_has messages "warning: .*'left' has no debug information"
assert_fails 'no debug information' clang "${cflags[@]}" -Werror=backend-plugin -c nodebug.c

# Each kind of invalid input has its own message.
: >empty.prof
printf 'PERFILE2%0100d' 0 >perf.data
assert_fails "absent.prof.*No such file" thinprof flags --compile --profile absent.prof
assert_fails "empty.prof.*empty" thinprof flags --compile --profile empty.prof
assert_fails "perf.data.*thinprof record" thinprof flags --link --profile perf.data
assert_fails "from 0 to 100, not '101'" thinprof flags --compile --min-confidence 101
assert_fails "give --compile or --link" thinprof flags --profile p.prof
assert_fails "add --profile" thinprof flags --compile --baseline .
assert_fails "is not clang" thinprof flags --compile --compiler "$(type -P cmake)"
