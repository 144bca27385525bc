#!/usr/bin/env bash
# In front of ccache, `thinprof cc` adds to the key what ccache omits, and keeps ccache's settings.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

write_program
write_profile p.prof 900 900 900
cc=(thinprof cc --profile p.prof -- ccache)

# An edit of a C++ module reaches its importers, with and without prelink.
echo 'import m; int get_value() { return value; }' >importer.cc
for value in 3 4; do
    echo "export module m; export constexpr int value = $value;" >m.cppm
    clang++ -std=c++20 --precompile m.cppm -o m.pcm
    for options in "-O2 -fmodule-file=m=m.pcm" "-O2 -fprebuilt-module-path=." "-fmodule-file=m=m.pcm"; do
        read -ra arguments <<<"-std=c++20 $options -c importer.cc"
        "${cc[@]}" clang++ "${arguments[@]}" -o cached.o
        thinprof cc --profile p.prof -- clang++ "${arguments[@]}" -o uncached.o
        assert_same cached.o uncached.o
    done
done

# So does an edit of a response file that only LLVM reads.
for threshold in 1000 -1000; do
    echo "-inline-threshold=$threshold" >llvm-options
    ccache --zero-stats >/dev/null
    "${cc[@]}" clang -O2 -mllvm=@llvm-options -c main.c
    assert_equal "$(count_compiles)" 1
done

ccache --set-config 'ignore_options=-fmessage-length=*'
ccache --zero-stats >/dev/null
"${cc[@]}" clang -O2 -fmessage-length=70 -c idle.c
"${cc[@]}" clang -O2 -fmessage-length=80 -c idle.c
assert_equal "$(count_compiles)" 1

# The diagnostics of an outdated object are discarded with it.
write_profile other.prof 900 900 100
"${cc[@]}" clang -O2 -c left.c
printf '#define HAS_EXTRA_FUNCTION 1\n#warning edited\n' >config.h
thinprof cc --profile other.prof -- ccache clang -O2 -c left.c 2>/dev/null
THINPROF_DEBUG=1 "${cc[@]}" clang -O2 -c left.c 2>messages
assert_has messages "made with another profile"
assert_equal "$(grep -c 'warning: edited' messages)" 1

# Diagnostics are coloured on a terminal.
python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
    env TERM=xterm NO_COLOR= thinprof cc --profile p.prof -- clang -O2 -c left.c </dev/null >messages
assert_has messages $'\e\\[.*warning'
