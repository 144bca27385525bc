#!/usr/bin/env bash
# Counts beyond 32 bits keep their ratios, and nothing wraps.
source "$(dirname "$0")/build.sh"

{
    for name in eight lopsided most; do
        printf 'void %s(int x) {\n if (x)\n  a();\n else\n  b();\n}\n' $name
    done
    for name in loops larger vast; do
        printf 'void %s(long n, long m) {\n while (n--)\n  a();\n while (m--)\n  b();\n}\n' $name
    done
    cat <<'END'
void cases(int x) {
    switch (x) {
    case 1: a(); break;
    case 2: b(); break;
    case 7: c(); break;
    }
}
NOINLINE void one(void) { a(); }
NOINLINE void two(void) { b(); }
void indirect(void (*pointer)(void)) {
    pointer();
}
void saturated(void (*pointer)(void)) {
    pointer();
}
void merged(int x) {
    if (x)
        a(), b();
    else
        a(), c();
}
#line 64
void back(int x) {
    if (x)
#line 44
        a();
#line 66
    c();
}
END
} >main.c
max=18446744073709551615
print_loop_record() { printf '%s:%s:1\n 1: %s\n 2: %s\n 3: %s\n 4: %s\n' "$1" $max "$2" "$2" "$3" "$3"; }
{
    print_loop_record loops 4290000000 2145000000
    print_loop_record larger $((1 << 41)) $((1 << 40))
    print_loop_record vast $((1 << 62)) $((1 << 61))
    cat <<END
eight:$max:$((9 << 32))
 2: $((1 << 35))
 4: $((1 << 32))
lopsided:$max:$((1 << 50))
 2: $((1 << 50))
 4: 1
most:$max:$max
 1: $max
 2: $max
 4: $max
most:$max:$max
 2: $max
cases:$max:$((7 << 40))
 2: $((4 << 40))
 3: $((2 << 40))
 4: $((1 << 40))
indirect:$max:$((4 << 40))
 1: $((4 << 40)) one:$((3 << 40)) two:$((1 << 40))
saturated:$max:$max
 1: $max one:$max two:$max
merged:$max:6000000000
 2: 3000000000
 4: 3000000000
back:2000:1000
 1: 1000
 65516: 100
END
} >profile
build_program profile main.c
assert_ir <<END
[prelink postlink repair]
eight entry: $((9 << 32))
eight runs a: $((1 << 35))
eight runs b: $((1 << 32))
eight counts a: 4294967295
lopsided weights lopsided:1: >1000000000 >0
most entry: >$((1 << 62))
most counts a: 4294967295
cases runs a: $((4 << 40))
cases runs b: $((2 << 40))
cases runs c: $((1 << 40))
loops runs a: 4290000000
loops runs b: 2145000000
larger runs a: $((1 << 41))
larger runs b: $((1 << 40))
vast runs a: $((1 << 62))
vast runs b: $((1 << 61))
# A line above its function has a negative offset, which profiles wrap to 16 bits.
back runs a: 100
[prelink]
indirect values indirect:1: $((4 << 40)) one=$((3 << 40)) two=$((1 << 40))
[postlink repair]
saturated counts one: 4294967295
saturated counts two: 4294967295
merged counts a: 4294967295
END

# Without the larger counts beside it, the indirect call is hot.
grep -A1 ^indirect profile >alone
build_program alone main.c
assert_ir <<END
[postlink repair]
indirect runs one: $((3 << 40))
indirect runs two: $((1 << 40))
END
