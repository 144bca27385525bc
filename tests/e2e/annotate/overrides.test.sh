#!/usr/bin/env bash
# The next profile of a program must tell apart the overrides of one method, with lines or probes.
source "$(dirname "$0")/build.sh"

cat >main.cpp <<'END'
struct Shape {
    int size = 1;
    // Line tables name a function only if it has inlined code.
    int scaled(int by) { return by * size * size; }
    virtual int area() = 0;
};
struct Circle : Shape {
    int area() override { return scaled(3); }
};
struct Square : Shape {
    int area() override { return scaled(4); }
};
extern "C" __attribute__((noinline)) int twice(Shape *shape) { return 2 * shape->area(); }
int main() {
    Circle circle;
    Square square;
    return twice(&circle) + twice(&square) != 14;
}
END

get_address() { llvm-nm program | sed -n "s/^0*\(.*\) . $1\$/\1/p"; }

# Prints the call's targets in a profile where it went 30 times to one override, and 10 to the other.
get_profiled_targets() {
    local call
    call=$(llvm-objdump -d --no-show-raw-insn --disassemble-symbols=twice program |
        awk '/call/ { sub(":", "", $1); print $1 }')
    printf '%s\n' 1 "$call-$call:40" 2 "$call->$(get_address _ZN6Circle4areaEv):30" \
        "$call->$(get_address _ZN6Square4areaEv):10" >counts
    symbolise_counts counts next
    sed -n 's/^ [0-9.]*: [0-9]* //p' next
}

printf 'other:100:10\n 1: 10\n' >lines
printf 'other:100:10\n 1: 10\n !CFGChecksum: 1\n' >probes
for profile in lines probes; do
    select_flags --profile $profile
    compile_source main.cpp -gline-tables-only
    link_program main.o -no-pie
    assert_equal "$(get_profiled_targets)" '_ZN6Circle4areaEv:30 _ZN6Square4areaEv:10'
done
