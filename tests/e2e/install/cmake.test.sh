#!/usr/bin/env bash
# find_package(thinprof) and thinprof_enable(), with Ninja and with make.
source "$(dirname "$0")/../lib.sh"
source "$here/installed.sh"

install_into 'a prefix'
PATH="$PWD/a prefix/bin:$PATH"
cp -r 'a prefix/share/doc/thinprof/examples/synth' 'a project'
cat >'a project/CMakeLists.txt' <<'END'
cmake_minimum_required(VERSION 4.4)
project(synth C)
find_package(thinprof 0.1 REQUIRED)
add_library(voices STATIC limit.c mixer.c waves.c)
add_executable(synth main.c)
target_link_libraries(synth PRIVATE voices)
add_library(portable STATIC EXCLUDE_FROM_ALL limit.c mixer.c waves.c)
target_compile_options(portable PRIVATE -fno-lto)
thinprof_enable(synth voices portable PROFILE current.prof SUMMARIES summaries BASELINE "")
add_executable(not_enabled EXCLUDE_FROM_ALL main.c)
target_link_libraries(not_enabled PRIVATE voices)
END
clang -O2 'a project'/*.c -o plain

for generator in Ninja 'Unix Makefiles'; do
    rm -rf build
    cp 'a project/synth.prof' 'a project/current.prof'
    cmake -S 'a project' -B build -G "$generator" -DCMAKE_C_COMPILER=clang \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER_LAUNCHER=ccache >/dev/null
    cmake --build build >log
    assert_equal "$(build/synth 3 5)" "$(./plain 3 5)"
    thinprof report --summaries build/summaries --min-applied 90 >/dev/null
    cmake --build build >log
    assert_lacks log 'Building|Linking'
    assert_equal "$(grep_or_empty -rIl -e --baseline build)" ""

    cp build/synth before
    printf 'main:100:1\n 1: 100\n' >'a project/current.prof'
    cmake --build build >log 2>&1
    assert_equal "$(grep -c 'Building C' log)" 4
    ! cmp -s before build/synth || fail "the new profile changed nothing"
done
cmake --build build --target portable >log
gcc 'a project/main.c' build/libportable.a -o consumer
assert_equal "$(./consumer 3 5)" "$(./plain 3 5)"
assert_fails 'thinprof.*postlink' cmake --build build --target not_enabled
assert_fails 'thinprof needs clang' cmake -S 'a project' -B with-gcc -DCMAKE_C_COMPILER=gcc

# thinprof's own build names the compiler that it needs, before an older one fails on the code.
if command -v clang-19 >/dev/null; then
    assert_fails 'clang-19 is version 19' cmake -S "$here/../../.." -B old -DCMAKE_C_COMPILER=clang-19
else
    skip_part "clang-19 is not installed"
fi
