#!/usr/bin/env bash
# Build with a profile, record, and link again with --layout.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

objects=(main.o classify.o scale.o idle.o)
run_cc() { thinprof cc --profile p.prof "${options[@]}" -- clang -O2 -g "$@"; }
count_backends() { thinprof cache stats --json | jq '.kinds.backend.misses // 0'; }

# link_program OUTPUT OPTION...: with its standard error in ./warnings.
link_program() {
    local options=("${@:2}")
    thinprof cache zero >/dev/null
    run_cc "${objects[@]}" -o "$1" 2>warnings || fail "$(<warnings)"
}

print_statuses() {
    thinprof report --summaries summaries --json |
        jq -r '[.layouts[].statuses[] | select(.status != "unmapped") | "\(.status) \(.functions)"] | join(", ")'
}

options=()
run_cc -c main.c classify.c scale.c idle.c
link_program app
usual_jumps=$(count_taken_jumps app)
mv app usual
cp app.prof layout.prof

# The address map does not change the code.
run_cc "${objects[@]}" -Wl,-mllvm=--thinprof=address-map=never -o unmapped
for function in main classify scale; do
    assert_equal "$(print_code usual $function)" "$(print_code unmapped $function)"
done

# Only the three modules that ran are generated again, and not optimised again. The first output is
# not needed.
link_program app --layout layout.prof --summaries summaries
assert_equal "$(<warnings)" ""
assert_equal "$(count_backends)" 3
assert_equal "$(thinprof cache stats --json | jq .kinds.optimized.local_hits)" 3
assert_laid_out app
assert_equal "$(print_statuses)" "applied 5"
new_jumps=$(count_taken_jumps app)
((new_jumps <= usual_jumps - 5000)) || fail "$new_jumps taken jumps, and $usual_jumps before"
# The hot loop starts a cache line.
loop_start=$(llvm-objdump -d --no-show-raw-insn --disassemble-symbols=main app |
    awk '$2 ~ /^j/ && $3 < "0x" $1 { print $3 }' | sed -n 1p)
assert_equal $((loop_start % 64)) 0
# The functions that ran come first, and the cold part after them.
llvm-nm -n app | awk '$3 ~ /^(main|classify|scale|add|mix|idle|classify\.cold)$/ { print $3 }' >order
assert_equal "$(tail -n 2 order | sort | xargs)" "classify.cold idle"

# A warm cache, a cold one, and backends in process all give the same bytes.
link_program warm --layout layout.prof
assert_equal "$(count_backends)" 0
cmp app warm
XDG_CACHE_HOME=$PWD/cold-cache link_program cold --layout layout.prof
cmp app cold
mapfile -t flags < <(thinprof flags --lines --compiler clang --link --profile p.prof --layout layout.prof)
clang -O2 -g -flto=thin -fuse-ld=lld "${flags[@]}" "${objects[@]}" -o in-process
assert_equal "$(llvm-objdump -d in-process | tail -n +3)" "$(llvm-objdump -d app | tail -n +3)"

# A recording of the result serves as well, and has the same counts.
link_program again --layout app.prof
assert_equal "$(count_backends)" 0
cmp app again

# Each backend's key has only its own counts: the argument 7 changes those of `classify` alone.
record_run other.prof ./usual 7
link_program other --layout other.prof
(($(count_backends) < 3)) || fail "$(count_backends) backends ran"

# A compile ignores the option, so that one CC serves the whole build.
options=(--layout missing.prof)
run_cc -c classify.c -o classify-again.o
cmp classify.o classify-again.o

# The link's dependency file lists the recording.
options=(--layout layout.prof)
run_cc "${objects[@]}" -Wl,--dependency-file=app.d -o warm
assert_has app.d 'layout\.prof'

# A debugger finds the lines of the cold part, and its callers.
if command -v gdb >/dev/null; then
    gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace --args ./app 100 >session 2>&1
    assert_has session '^#[0-9].* classify .* at classify\.c:15'
    assert_has session '^#[0-9].* main .* at main\.c:10'
else
    skip_part "gdb is not installed"
fi

# A function that has changed keeps its usual layout, and the others do not lose theirs.
sed -i 's/x \* 5/x * 9/' scale.c
options=()
run_cc -c scale.c
link_program usual
link_program app --layout layout.prof --summaries summaries
assert_equal "$(print_code app scale)" "$(print_code usual scale)"
assert_equal "$(print_code app classify)" "$expected_code"
assert_equal "$(print_statuses)" "applied 4, changed 1"
thinprof report --summaries summaries >report.txt
assert_has report.txt 'layout\.prof'
assert_equal "$(grep -A 2 '^Changed since the recording' report.txt | awk 'END { print $NF }')" scale
link_program app --summaries summaries
assert_equal "$(print_statuses)" ""

# A recording of another build or program, or a profile of another kind, only causes a warning.
link_program plain --layout p.prof
assert_has warnings 'p\.prof is [0-9]+% of functions that have changed'
echo 'int main(void) { for (volatile int i = 0; i < 1000; i++); }' >foreign.c
thinprof cc --recordable -- clang -O2 foreign.c -o foreign
record_run foreign.prof ./foreign
link_program app --layout foreign.prof
assert_has warnings 'foreign\.prof is of another program'
assert_equal "$(./app 6)" "$(./usual 6)"
thinprof convert --format text layout.prof -o text.prof 2>/dev/null
link_program app --layout text.prof
assert_has warnings 'text\.prof has no machine-level counts'
cmp app usual
head -c 300 layout.prof >truncated.prof
options=(--layout truncated.prof)
assert_fails 'truncated\.prof' run_cc "${objects[@]}" -o app
options=(--layout missing.prof)
assert_fails 'missing\.prof' run_cc "${objects[@]}" -o app
