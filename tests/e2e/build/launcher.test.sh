#!/usr/bin/env bash
# `thinprof cc` as CC: every kind of command works, and make and ninja follow the profile.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

write_program
write_profile "my profile" 900 900
cc=(thinprof cc --profile "my profile" -- clang)

is_bitcode() { [[ $(head -c 2 "$1") == BC ]]; }

# Commands that are not optimising compiles run unchanged.
assert_equal "$("${cc[@]}" --version)" "$(clang --version)"
assert_equal "$("${cc[@]}" -O2 -E main.c)" "$(clang -O2 -E main.c)"
assert_equal "$("${cc[@]}" -O2 -S idle.c -o -)" "$(clang -O2 -S idle.c -o -)"
echo nop >nop.s
cp idle.c conftest.c
for arguments in "nop.s" "-O2 conftest.c" "idle.c" "-fno-lto idle.c"; do
    read -ra options <<<"$arguments"
    "${cc[@]}" -Werror -c "${options[@]}" -o launched.o
    clang -c "${options[@]}" -o plain.o
    assert_same launched.o plain.o
done

# A compiler's failure is passed on.
echo 'int broken(' >broken.c
assert_fails "broken.c:1:.*error" "${cc[@]}" -O2 -c broken.c

# Several sources at once, standard input, one step, a response file, and an opt-out.
"${cc[@]}" -O2 -Werror -c left.c right.c
is_bitcode right.o || fail "right.o is not bitcode"
"${cc[@]}" -O2 -x c -c - -o idle.o <idle.c
echo "-O2 main.c left.o right.o idle.o -o 'one step'" >arguments
"${cc[@]}" -Werror @arguments 2>messages
assert_runs "one step"
assert_equal "$(<messages)" ""
"${cc[@]}" -O2 -fno-profile-sample-use -c left.c -o opted-out.o
llvm-dis opted-out.o left.o
assert_has left.o.ll branch_weights
assert_lacks opted-out.o.ll branch_weights

# -fprofile-sample-use is equivalent to --profile.
thinprof cc -- clang -O2 "-fprofile-sample-use=my profile" -c left.c -o moved.o
assert_same moved.o left.o
write_profile other.prof 1 1
assert_fails "leave one out" "${cc[@]}" -O2 -fprofile-sample-use=other.prof -c left.c

# Links that only lld's own backends can do still work.
"${cc[@]}" -O2 -c main.c
link_all program "${cc[@]}" -O2
link_all remarked "${cc[@]}" -O2 -fsave-optimization-record
assert_same program remarked
compgen -G 'remarked*.yaml' >/dev/null || fail "no remarks were written"
link_all unoptimised "${cc[@]}" -O0
assert_runs unoptimised
cp left.o é.o
"${cc[@]}" -O2 main.o é.o right.o idle.o -o accented
assert_same program accented
link_all /dev/null "${cc[@]}" -O2

# A profile of another program gets one warning, also when all is cached.
if ((LLVM_VERSION >= 22)); then
    print_branch_record unrelated 500 >unrelated.prof
    for _ in cold warm; do
        link_all program thinprof cc --profile unrelated.prof -- clang -O2 2>messages
        assert_equal "$(grep -c 'warning: program: under 1% of the samples' messages)" 1
    done
else
    skip_part "lld $LLVM_VERSION cannot distribute backends"
fi

# Overwriting the profile rebuilds, under make with nothing but CC.
cat >Makefile <<'EOF'
CFLAGS = -O2 -MMD -MP
make-program: main.o left.o right.o idle.o
	$(CC) $(CFLAGS) $^ -o $@
-include *.d
EOF
rm ./*.o
export CC="thinprof cc --profile 'my profile' -- ccache clang"
make -s
make -q || fail "make has more to do"
cp make-program before
write_profile "my profile" 100 900
make -s
assert_differ make-program before
unset CC

# A makefile without dependency files gets the profile as a prerequisite from the command line.
cat >plain.mk <<'EOF'
plain-program: main.o left.o right.o idle.o
	$(CC) $^ -o $@
EOF
make_plain=(make -s -f plain.mk CC="thinprof cc --profile plain.prof -- clang" CFLAGS=-O2
    .EXTRA_PREREQS=plain.prof)
write_profile plain.prof 900 900
"${make_plain[@]}"
cp plain-program before
write_profile plain.prof 100 900
"${make_plain[@]}"
assert_differ plain-program before

# And under CMake's launchers with ninja.
cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 4.4)
project(program C)
add_library(sides STATIC left.c right.c)
add_executable(program main.c idle.c)
target_link_libraries(program sides)
EOF
launcher="thinprof;cc;--profile;$PWD/my profile;--"
cmake -S . -B out -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang \
    -DCMAKE_C_COMPILER_LAUNCHER="$launcher;ccache" -DCMAKE_C_LINKER_LAUNCHER="$launcher" >/dev/null
ninja -C out >/dev/null
assert_runs out/program
ninja -C out -n >planned
assert_has planned "no work to do"
cp out/program before
write_profile "my profile" 900 100
ninja -C out >/dev/null
assert_differ out/program before

# Response files read as they do to clang, which itself reports those that cannot be read.
printf -- '-O2\r\n-c "idle.c" @output.rsp\r\n' >plain.rsp
echo '-o listed.o @blank.rsp' >output.rsp
echo ' ' >blank.rsp
printf '\xef\xbb\xbf' | cat - plain.rsp >utf-8-bom.rsp
iconv -t UTF-16 plain.rsp >utf-16.rsp
for file in plain utf-8-bom utf-16; do
    thinprof cc -- clang @$file.rsp
    thinprof show listed.o >shown
    assert_has shown '^function idle '
    rm listed.o
done
echo '@loop.rsp @loop.rsp' >loop.rsp
assert_fails 'recursive expansion of.*loop.rsp' thinprof cc -- clang -O2 -c idle.c @loop.rsp
