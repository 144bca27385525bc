#!/usr/bin/env bash
# --perf-data reads branch records and address samples, as perf.data or as the text of perf script.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"
[[ $(uname -m) == x86_64 ]] || skip "the branch records are made from x86-64 code"

cat >program.c <<'END'
static volatile int sum;
__attribute__((noinline)) void step(int i)
{
    sum += i;
}
int main(void)
{
#pragma nounroll
    for (int i = 0; i < 50000000; i++)
        step(i);
}
END
build() { clang -O2 -fuse-ld=lld -Wl,--build-id -gline-tables-only -fdebug-info-for-profiling program.c "$@"; }
build -o 'my program' -Wl,-z,separate-loadable-segments # so that addresses equal file offsets
convert() { thinprof record --format text -o profile --perf-data "$@" 2>messages; }

# Three iterations of the loop in each sample, in two processes with different load addresses.
llvm-objdump -d --no-show-raw-insn 'my program' >listing
python3 - "$PWD/my program" >branches <<'END'
import re, sys
listing = open("listing").read()
step, main = (listing.split(f"<{name}>:\n")[1].split("\n\n")[0] for name in ("step", "main"))
def find(pattern, text): return [int(group, 16) for group in re.search(pattern, text).groups()]
call, entry, after = find(r"(\w+):\s+callq\s+0x(\w+).*\n +(\w+):", main)
loop = [find(r"(\w+):\s+jne\s+0x(\w+)", main), [*find(r"(\w+):\s+retq", step), after], [call, entry]]
def print_mapping(pid, base):
    print(f"{pid} PERF_RECORD_MMAP2 {pid}/{pid}: [{base:#x}(0x9000) @ 0 00:00 0 0]: r-xp {sys.argv[1]}")
def print_sample(pid, base):
    print(pid, f"{base + entry:x}", *(f"{base + a:#x}/{base + b:#x}/P/-/-/0" for a, b in (loop * 4)[:10]))
print_mapping(1, 0x10000)
print_mapping(2, 0x11000)
print("1 PERF_RECORD_FORK(3:3):(1:1)")
for pid, base in (1, 0x10000), (2, 0x11000), (3, 0x10000):
    print_sample(pid, base)
END
convert branches
assert_has messages 'branch records'
assert_has profile '^step:[0-9]+:9$'
assert_has profile '^ 4[.0-9]*: 9 step:9$'
cp profile expected
convert - < <(cat branches)
cmp profile expected

# Text without mappings, and text that is given as a profile, are named.
grep -v PERF_RECORD branches >unmapped
cp profile kept
assert_fails 'unmapped has no mapping events.*--show-mmap-events' thinprof record -o profile --perf-data unmapped
echo ' program 1234 1418.394810: 250000 cpu-clock:u: 55ab7ec0215a main+0x2a (/program)' >plain
assert_fails "output of 'perf script'.*--perf-data" thinprof convert plain -o profile
sed 's/my program/moved/' branches >relocated
assert_fails 'error: .*/moved was not found' thinprof record -o profile --perf-data relocated
cmp kept profile

# Trailing blanks are not part of a path. A missing binary is named once, if it has samples.
sed 's/$/  /' branches >padded
convert padded
cmp kept profile
sed '2s/my program/moved/' branches >relocated
convert relocated
assert_equal "$(grep -c 'warning: .*/moved was not found' messages)" 1

command -v perf >/dev/null || skip "perf is not installed"
perf record -q -N -g -e cpu-clock:u -o perf.data './my program' || skip "perf cannot sample here"
mkdir temporary
TMPDIR=$PWD/temporary convert perf.data
rmdir temporary
assert_has messages 'address samples'
assert_has profile '^step:[1-9]| step:[1-9]' # a timer may never hit one of the two functions
cp profile expected
DEBUGINFOD_URLS='' perf script -i perf.data --show-mmap-events --hide-call-graph | convert /dev/stdin
cmp expected profile
DEBUGINFOD_URLS='' perf script -i perf.data --show-mmap-events -F pid,ip >chains
assert_fails 'chains has call chains' thinprof record -o profile --perf-data chains

# Samples are not added to branch records, nor attributed to another build.
thinprof record -q -o sum --perf-data branches
assert_fails 'different units' thinprof record -o sum --append --perf-data perf.data
build -o 'my program' -O1
assert_fails 'rebuilt since the recording' thinprof record -o profile --perf-data perf.data
head -c 200 perf.data >truncated
assert_fails 'truncated' thinprof record -o profile --perf-data truncated
cmp expected profile
