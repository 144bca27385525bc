#!/usr/bin/env bash
# Value profiles survive prelink, and postlink promotes each hot target once, where that is legal.
source "$(dirname "$0")/build.sh"

cat >main.c <<'END'
typedef void (*call)(int);
void far(int);
NOINLINE void one(int x) { a(); }
NOINLINE void two(int x) { b(); }
NOINLINE void three(int x) { c(); }
void small(int x) {
    if (x)
        a();
    else
        b();
}
void both_branches(int x, call p) {
    if (x)
        p(0);
    else
        p(0);
}
void remaining_share(call p) {
    p(0);
}
void contexts(call p, int x) {
    p(x);
}
void inner(call p) {
    p(0);
}
void outer(call p) {
    inner(p);
}
void cold(int x, call p) {
    if (x)
        p(0);
}
void merged(int x) {
    if (x)
        a(), b();
    else
        a(), c();
}
void user_nomerge(int x, call p) {
    if (x)
        __attribute__((nomerge)) p(0);
}
void many_targets(call p) {
    p(0);
}
call hidden(void);
int main(int argc, char **argv) {
    call all[] = {one, two, three, small, hidden()};
    for (int i = 0; i < 5; i++) {
        call volatile p = all[i];
        both_branches(0, p), both_branches(1, p), remaining_share(p), contexts(p, 1), outer(p), cold(1, p), many_targets(p);
    }
}
END
cat >other.c <<'END'
static void far(int x) {
    if (x)
        c();
    else
        d();
}
void (*hidden(void))(int) { return far; }
END
cat >profile <<END
both_branches:200000:100000
 1: 100000
 2: 60000 one:60000
 4: 40000 two:40000
remaining_share:1000000:1000000
 1: 1000000 one:900000 two:80000 three:1000
contexts:300000:100000
 1: 10000 one:10000
 1: far:120000
  1: 60000
  2: 45000
  4: 15000
 1: small:60000
  1: 30000
  2: 3000
  4: 27000
inner:100000:100000
 1: 100000 one:90000 two:10
outer:100000:100000
 1: 100000 inner:100000
cold:100010:100000
 1: 100000
 2: 10 one:10
merged:200000:100000
 1: 100000
 2: 70000
 4: 30000
user_nomerge:200000:100000
 1: 100000
 2: 100000 one:100000
many_targets:100000:100000
 1: 100000 one:50000 $(printf ' t%d:10' {1..5000} | cut -c2-)
END
build_program profile main.c other.c
assert_prints 'a=8 b=13 c=8 d=6'
assert_ir <<'END'
[prelink]
both_branches values both_branches:2: 60000 one=60000
both_branches values both_branches:4: 40000 two=40000
both_branches calls one: -
# Targets that were inlined count too, and their bodies are imported.
contexts values contexts:1: 100000 far=60000 small=30000 one=10000
contexts imports: far one small
many_targets counts *: 100000
[postlink repair]
both_branches counts one: 60000
both_branches counts two: 40000
both_branches nomerge: 0
# The second target has 8% of all calls, but 80% of the remaining ones.
remaining_share runs one: 900000
remaining_share runs two: 80000
remaining_share values remaining_share:1: 20000 one=promoted two=promoted three=1000
contexts calls far: -
contexts calls small: -
contexts runs c: 45000
contexts runs b: 27000
contexts counts one: 10000
cold calls one: -
cold values cold:2: 10 one=10
merged counts a: 100000
user_nomerge nomerge: 2
many_targets calls one: 1
many_targets counts *: 50000
[repair]
outer calls inner: -
outer calls one: 1
END

# A second postlink finds the promotion markers of the first.
plugin=$(printf '%s\n' "${compile_flags[@]}" | sed -n 's/^-fpass-plugin=//p')
opt -load="$plugin" -load-pass-plugin="$plugin" --thinprof=profile=profile -S \
    -passes=thinprof-postlink "$(grep -l 'define.*@remaining_share' ir/*thinprof-postlink*)" -o again.ll
mv again.ll ir/thinprof-again.ll
assert_ir <<<$'[again]\nremaining_share calls one: 1\nremaining_share calls two: 1\nremaining_share runs two: 80000'

select_flags --profile profile --max-promotions 1
link_program main.o other.o
assert_ir <<<$'[postlink]\nremaining_share values remaining_share:1: 100000 one=promoted two=80000 three=1000'
