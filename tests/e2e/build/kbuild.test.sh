#!/usr/bin/env bash
# Kbuild's pattern: the flags of CONFIG_AUTOFDO_CLANG on each file that does not opt out, thin
# archives, and ld.lld without clang, first with -r and then with a linker script.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

((LLVM_VERSION >= 22)) || skip "LLVM $LLVM_VERSION needs ThinLTO"

write_program
write_profile p.prof 900 100
echo 'int printf(const char *format, ...) { return 0; }' >firmware.c
echo 'SECTIONS { . = 0xffffffff81000000; .text : { *(.text .text.*) } }' >image.lds
cat >Makefile <<'EOF'
objects = main.o left.o right.o idle.o firmware.o
AUTOFDO_PROFILE_right.o = n
AUTOFDO_PROFILE_firmware.o = n
discriminators = -enable-fs-discriminator=true -improved-fs-discriminator=true
autofdo_flags = -gmlt -fdebug-info-for-profiling $(addprefix -mllvm ,$(discriminators)) \
    -fprofile-sample-use=p.prof -ffunction-sections -fsplit-machine-functions
ifdef THIN
lto_flags = -flto=thin -fsplit-lto-unit
link_flags = --lto-sample-profile=p.prof $(addprefix --mllvm=,$(discriminators)) \
    -plugin-opt=thinlto -plugin-opt=-split-machine-functions -mllvm -import-instr-limit=5
endif
firmware.o: lto_flags =

image: all.o
	$(LD) -m elf_x86_64 $(link_flags) -e main --script=image.lds $< -o $@
all.o: built-in.a
	$(LD) -m elf_x86_64 $(link_flags) -r --whole-archive $< -o $@
built-in.a: $(objects)
	llvm-ar cDPrST $@ $^
%.o: %.c
	$(CC) -Wp,-MMD,.$@.d -O2 -Werror -fno-pic -mcmodel=kernel -fno-builtin $(lto_flags) \
	    $(if $(AUTOFDO_PROFILE_$@),,$(autofdo_flags)) -c $< -o $@
EOF

print_weights() {
    thinprof explain "$1" --summaries "$2" --json |
        jq -c '[.views[] | select(.stage == "postlink") | .blocks[0].edges[].count // empty] | sort'
}

for thin in "" 1; do
    rm -f ./*.o built-in.a
    make --silent THIN="$thin" CC="thinprof cc -- clang -fno-lto -fno-profile-sample-use" \
        LD="thinprof cc --summaries summaries$thin -- ld.lld" 2>messages || fail "$(<messages)"
    assert_equal "$(<messages)" ""
    llvm-nm image >symbols
    assert_has symbols '^ffffffff81.* [Tt] left'
    assert_lacks symbols thinprof
    # The objtool of Linux 6.12 ignores relocations only in sections with certain names.
    assert_equal "$(llvm-readelf -S all.o | grep -o '[^ ]* LLVM_CALL_GRAPH' | sort -u)" \
        '.discard.llvm.call-graph-profile LLVM_CALL_GRAPH'
    assert_equal "$(print_weights left "summaries$thin")" "[100,900]"
    assert_equal "$(print_weights right "summaries$thin")" "[]"
    assert_has .left.o.d 'p\.prof'
    assert_lacks .right.o.d 'p\.prof'
    # Kbuild removes the LTO flags from code that it runs objcopy on.
    llvm-objcopy -O binary firmware.o firmware.bin
done

# Kbuild's probes of the linker.
for probe in --version -v "-z noexecstack -v"; do
    read -ra arguments <<<"$probe"
    assert_equal "$(thinprof cc --summaries probes -- ld.lld "${arguments[@]}" 2>&1)" "$(ld.lld -v)"
done
[[ ! -e probes ]] || fail "a probe wrote summaries"
assert_fails "unknown argument" thinprof cc -- ld.lld --no-such-option -v

# A direct link uses the cached backends, and has the output of a link in process.
link=(thinprof cc --profile p.prof -- ld.lld -r main.o left.o)
"${link[@]}" -o cold.o
THINPROF_DEBUG=1 "${link[@]}" -o warm.o 2>messages
assert_has messages "0 of 2 backends are cache misses"
"${link[@]}" --time-trace -o in-process.o
assert_same warm.o in-process.o
cp p.prof other.prof
assert_fails "leave one out" "${link[@]}" --lto-sample-profile=other.prof
