#!/usr/bin/env bash
# Other optimisation levels, and the compiler's features that change its pipelines.
source "$(dirname "$0")/build.sh"

cat >shapes.h <<'END'
struct Shape { virtual void draw(int) = 0; };
Shape *shape(int);
extern "C" void paint(int), (*brush())(int);
END
cat >main.cpp <<'END'
#include "shapes.h"
extern "C" NOINLINE void hot(Shape *s, void (*p)(int), int x, int y) {
    s->draw(x);
    p(y);
}
struct Early { Early() { d(); } } early;
int main(int argc, char **) {
    hot(shape(0), brush(), argc, argc), hot(shape(1), brush(), 0, 0);
}
END
cat >shapes.cpp <<'END'
#include "shapes.h"
struct Dot : Shape { void draw(int) override; };
struct Bar : Shape { void draw(int) override { d(); } };
void Dot::draw(int x) {
    if (x)
        a();
    else
        b();
}
Shape *shape(int x) { return x ? (Shape *)new Bar : new Dot; }
void paint(int x) {
    if (x)
        c();
    else
        d();
}
void (*brush())(int) { return paint; }
END
# With a byte-order mark and CRLF, which LLVM's own reader refuses.
sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >profile <<'END'
hot:40000:10000
 1: _ZN3Dot4drawEi:20000
  1: 10000
  2: 9000
  4: 1000
 2: paint:20000
  1: 10000
  2: 3000
  4: 7000
END
output='a=1 b=0 c=1 d=3'
expected_counts=$'[repair]\nhot runs a: 9000\nhot runs d: 7000'

while read -ra flags; do
    build_program profile main.cpp shapes.cpp "${flags[@]}"
    assert_prints "$output"
    assert_ir <<<"$expected_counts"
done <<'END'
-O1
-Os
-O3 -g
-fwhole-program-vtables -fvisibility=hidden
-ffat-lto-objects
END

# The native half of a fat object has been through both stages.
clang++ -fuse-ld=lld marks.o main.o shapes.o -o program
assert_prints "$output"

# A hot callee beyond the usual size limit is imported, also into a module with a vtable.
printf 'void big(int x) {%s}\n' "$(printf ' if (x > %d) a();' {1..40})" >big.c
printf '#include "shapes.h"\nstruct Own : Shape { void draw(int) override; };\n' >split.cpp
printf 'extern "C" void big(int);\nvoid Own::draw(int x) { big(x); }\n' >>split.cpp
printf '_ZN3Own4drawEi:10000:10000\n 0: 10000 big:10000\n' >calls
for option in -f{no-,}whole-program-vtables; do
    build_program calls split.cpp big.c "$option"
    assert_ir <<<$'[repair]\n_ZN3Own4drawEi calls big: -'
done

build_program profile main.cpp shapes.cpp -O0
assert_prints "$output"
link_program main.o shapes.o
assert_prints "$output"
assert_ir <<<$'[repair]\nhot entry: 10000\npaint branch paint:1: 70%'

# The sanitizers' passes run after prelink has ended. The test does not need their runtimes.
select_flags --profile profile
for sanitizer in address thread memory dataflow; do
    compile_source main.cpp -fsanitize=$sanitizer -fno-sanitize-ignorelist
    link_program main.o -r -fsanitize=$sanitizer -fno-sanitize-link-runtime -fno-sanitize-ignorelist -w
    name=hot
    [[ $sanitizer != dataflow ]] || name=hot.dfsan
    assert_ir <<<$'[postlink]\n'"$name entry: 10000"
done

# Each call follows a check on its line, and so has a discriminator.
sed -E 's/^ ([12]):/ \1.1:/' profile >checked
build_program checked main.cpp shapes.cpp -fsanitize=cfi -fno-sanitize-ignorelist -fvisibility=hidden
assert_prints "$output"
assert_ir <<<$'[repair]\nhot runs a: 9000\npaint.cfi runs d: 7000'
# A pointer holds the address of a jump table's entry, never that of the body.
for module in ir/*thinprof-postlink*; do assert_lacks "$module" 'icmp .*@paint\.cfi\b'; done

build_program profile main.cpp shapes.cpp
clang -O2 -flto=thin -fuse-ld=lld -r "${link_flags[@]}" main.o shapes.o -o both.o
clang++ marks.o both.o -o program
assert_prints "$output"

# Without a profile, a fat object's native half is an ordinary object.
select_flags
for source in main.cpp shapes.cpp; do compile_source $source -ffat-lto-objects; done
clang++ -fuse-ld=lld marks.o main.o shapes.o -o program
assert_prints "$output"

# A coroutine is split only in the link, and its parts have samples under their own symbols.
cat >coroutine.cpp <<'END'
#include <coroutine>
struct Task {
    struct promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};
extern "C" NOINLINE Task walk(int n) {
    while (n--) {
        if (n & 1)
            a();
        else
            b();
        co_await std::suspend_always{};
    }
}
int main() {
    for (Task task = walk(5); !task.handle.done();)
        task.handle.resume();
}
END
cat >profile <<'END'
walk:200:100
 0: 100
walk.resume:30000:10100
 2: 10000
 3: 9000 a:9000
 5: 1000 b:1000
END
build_program profile coroutine.cpp -std=c++20 -w
assert_prints 'a=2 b=3 c=0 d=0'
assert_ir <<<$'[repair]\nwalk entry: 100\nwalk.resume runs a: 9000\nwalk.resume runs b: 1000'
