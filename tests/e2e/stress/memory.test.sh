#!/usr/bin/env bash
# Each allocation of indexing, decoding, both stages and encoding fails in turn, on real summaries.
source "$(dirname "$0")/../lib.sh"
source "$here/example.sh"
driver=$(dirname "$THINPROF")/../tests/driver_allocation_failure

THINPROF_DUMP=dump build_example
llvm-profdata merge --sample --extbinary --compress-all-sections "$example/synth.prof" -o binary.prof
"$driver" "$example/synth.prof" dump/mixer.c-*.prelink | tee counts
"$driver" binary.prof dump/mixer.c-*.postlink dump/mixer.c-*.prelink | tee -a counts
assert_equal "$(grep -cE '^[0-9]{3,} arena allocations' counts)" 2
