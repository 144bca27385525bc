#!/usr/bin/env bash
# `thinprof cc` treats a command as clang's driver does, however the command is spelled.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

write_program
write_profile p.prof 900 100
cc=(thinprof cc --profile "$PWD/p.prof" -- clang)
"${cc[@]}" -O2 -c "${modules[@]/%/.c}"
cp left.o annotated.o

# assert_annotated COMMAND...: it compiles left.c with the profile.
assert_annotated() {
    "$@" -c left.c -o actual.o
    assert_same actual.o annotated.o
}

# assert_unchanged ARGUMENT...: it compiles left.c as clang alone does.
assert_unchanged() {
    "${cc[@]}" "$@" -c left.c -o actual.o
    clang "$@" -c left.c -o expected.o
    assert_same actual.o expected.o
}

# Of contradictory options, the last wins, in any spelling and from any place.
echo -O2 >level.cfg
printf '# -flto=thin\n-fno-lto\n' >no-lto.cfg
assert_annotated "${cc[@]}" -O0 --optimize=2
assert_annotated "${cc[@]}" --config=./level.cfg
assert_annotated "${cc[@]}" @<(echo -O2)
assert_annotated env CCC_OVERRIDE_OPTIONS='#+-O2' "${cc[@]}"
assert_annotated "${cc[@]}" -O2 -fno-lto -flto=thin
assert_annotated thinprof cc -- clang -O2 -fno-profile-sample-use -fprofile-sample-use=p.prof
assert_unchanged -O2 --optimize=0
assert_unchanged -flto=thin -fno-lto
"${cc[@]}" -O2 --config=./no-lto.cfg -c left.c -o native.o
assert_has <(llvm-readelf -h native.o) 'Type: +REL'
echo -O0 >level.cfg
assert_unchanged --config=./level.cfg

# The driver is asked once for all compiles with the same flags, and the log says what was decided.
THINPROF_DEBUG=1 "${cc[@]}" -O1 -MD -DA -c left.c -o first.o 2>log
assert_has log 'running .clang -###'
THINPROF_DEBUG=1 "${cc[@]}" -O1 -MD -DB -c right.c -o second.o 2>log
assert_lacks log '###'
assert_has second.d p.prof
THINPROF_DEBUG=1 "${cc[@]}" -c left.c -o actual.o 2>log
assert_has log 'prelink does not run: the compile is not optimised'

# assert_lists_profile DEPFILE ARGUMENT...
assert_lists_profile() {
    rm -f "$1"
    "${cc[@]}" -O2 "${@:2}"
    assert_equal "$(grep -c p.prof "$1")" 1
}
mkdir directory
cp idle.c directory
assert_lists_profile right.d --write-user-dependencies -c idle.c right.c
assert_lists_profile shared.d -MD -MF shared.d -c idle.c right.c
assert_lists_profile idle.d -Wp,-MMD,idle.d -c idle.c
assert_lists_profile idle.d -Wp,-MMD,idle.d -c right.c
assert_lists_profile directory/idle.d -MD -working-directory "$PWD/directory" -c idle.c
assert_lists_profile idle.d -MD -save-temps -ffat-lto-objects -c idle.c
"${cc[@]}" -O2 -c idle.c

# A dry run changes no file.
cp idle.d expected.d
write_profile other.prof 100 100
for option in -### -fdriver-only; do
    thinprof cc --profile other.prof -- clang -O2 "$option" -MD -c left.c -MF idle.d 2>/dev/null
    assert_same left.o annotated.o
    assert_same idle.d expected.d
done

# Assembly files may share a command, or flags, with C files.
printf '.section .note.GNU-stack,"",@progbits\n' | tee empty.s >preprocessed.S
"${cc[@]}" -O2 -Werror main.c left.o right.o idle.o empty.s preprocessed.S -o mixed
assert_runs mixed
read_flags --profile p.prof
clang "${cflags[@]}" -Werror -c empty.s preprocessed.S

# A link is recognised without input files, and probes see the linker that links use.
"${cc[@]}" -O2 -Wl,main.o,left.o,right.o,idle.o
assert_runs a.out
"${cc[@]}" -Wl,--version >version
assert_has version LLD
"$("${cc[@]}" -print-prog-name=ld)" --version >version
assert_has version LLD
echo 'int main(void) {}' >conftest.c
thinprof cc --profile p.prof --summaries probed -- clang -O2 conftest.c -o conftest 2>messages
llvm-readelf -p .comment conftest >version
assert_has version LLD
[[ ! -s messages && ! -e probed ]] || fail "the probe printed messages or wrote summaries"

# A link that names no linker keeps GNU ld's defaults. One that names lld has lld's.
echo 'V1 { global: idle; undefined_symbol; };' >version.map
link_library=("${cc[@]}" -O2 -fPIC -shared idle.c "-Wl,--version-script=version.map" -o library.so)
"${link_library[@]}"
assert_fails undefined_symbol "${link_library[@]}" -fuse-ld=lld
assert_fails undefined_symbol "${link_library[@]}" -Wl,--no-undefined-version
cat >table.c <<'EOF'
extern int __start_table[] __attribute__((weak)), __stop_table[] __attribute__((weak));
int main(void) { return __stop_table - __start_table != 1; }
EOF
printf '.section table,"a"\n.long 1\n' | cat - empty.s >entry.s
"${cc[@]}" -O2 table.c entry.s -Wl,--gc-sections -o table
./table

assert_fails "invalid linker name" "${cc[@]}" -fuse-ld=no-such-linker main.o
assert_fails "is not clang" thinprof cc -- "$(type -P cmake)" -O2 -c idle.c
