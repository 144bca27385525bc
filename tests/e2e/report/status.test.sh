#!/usr/bin/env bash
# A sample's status is what annotation did with it, and the remedy for a loss fits its cause.
source "$(dirname "$0")/program.sh"

python3 "$here/seeded_contexts.py"

# report_on SOURCE FLAG...: builds SOURCE with the profile p, and writes report.json.
report_on() {
    rm -rf s
    thinprof cc --profile p --summaries s -- clang -O2 -w -shared -fPIC "$@" -o library.so 2>/dev/null
    thinprof report --summaries s --json >report.json 2>/dev/null
}

# The optimiser creates the parts of a coroutine, which have records of their own.
cat >coroutine.cpp <<'END'
#include <coroutine>
struct Task {
    void *frame;
    struct promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this).address()}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
    };
};
extern "C" bool poll(), consume();
extern "C" Task drain() {
    while (poll())
        consume();
    co_return;
}
END
printf 'drain:100:100\n 0: 100\ndrain.resume:1900:100\n 1: 1000 poll:1000\n 2: 900 consume:900\n' >p
report_on coroutine.cpp -std=c++20 -fno-exceptions
assert_json report.json '.functions[0] | [.symbol, .fate, .used]' '["drain.resume","applied",1900]'

# A static function that the profiled build named with -funique-internal-linkage-names.
cat >static.c <<'END'
volatile int sink;
__attribute__((noinline)) static void store(int x) { sink = x; }
void (*hook)(int) = store;
END
printf '_ZL5storei.__uniq.42:50:5\n 7: 20 gone:20\n 9: 30 missing:30\n' >p
report_on static.c
assert_json report.json '.losses[] | [.function, .source, .fate, .remedy]' \
    '["store","static.c:2","name_mismatch","compile with -funique-internal-linkage-names, as the profiled build did"]'
assert_json report.json '.profile | [.kind, .cutoff_count, .sufficient]' '["line offsets",20,false]'
thinprof report --summaries s >out 2>/dev/null
assert_has out 'origin is unknown'
assert_has out 'Too few samples: .* record about 5 times as many'

# Two functions fit one record equally well.
body='(int x) {\n if (x)\n  left();\n else\n  right();\n middle();\n last();\n}\n'
echo 'void left(), right(), middle(), last();' >twins.cpp
printf 'namespace a { void scan%b}\nnamespace b { void scan%b}\n' "$body" "$body" >>twins.cpp
printf '_ZN3old4scanEi:4000:1000\n 1: 1000\n 2: 900 _Z4leftv:900\n 4: 100 _Z5rightv:100\n' >p
printf ' 5: 1000 _Z6middlev:1000\n 6: 1000 _Z4lastv:1000\n' >>p
report_on twins.cpp
assert_json report.json '.losses[] | [.profiled_as, .fate, .samples]' '["old::scan(int)","ambiguous",4000]'
assert_json report.json '.profile.sufficient' true

# Without call targets, nothing tells which of two static functions a record belongs to. The record
# is listed as used by both, unless it has no samples.
sed 's/ helper:.*//' profile.txt >shared.txt
build --profile shared.txt --summaries shared
thinprof report --summaries shared --json >report.json
assert_json report.json '[.claimed_twice[] | [.function, .source, .others[].source] | sort]' '[["helper","util.c:2","util.c:3"]]'
# A function that the link drops has no claim.
cp main.c main.c.saved
sed -i 's/return second(x)/return 0/' main.c
build --profile shared.txt --summaries shared
thinprof report --summaries shared --json >report.json
assert_json report.json '.claimed_twice' '[]'
mv main.c.saved main.c
sed -i '/^helper:/{n; s/10000/0/}' shared.txt
build --profile shared.txt --summaries shared
thinprof report --summaries shared --json >report.json
assert_json report.json '[.claimed_twice, .claimed_twice_count]' '[[],0]'
