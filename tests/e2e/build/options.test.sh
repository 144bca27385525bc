#!/usr/bin/env bash
# With options drawn from clang's own table, `thinprof cc` does what the plain command does with the
# flags of `thinprof flags`, whether its caches are cold or warm. SEED and CASES select other or
# more command lines.
source "$(dirname "$0")/../lib.sh"

table=$(llvm-config --includedir)/clang/Options/Options.inc
[[ -f $table ]] || skip "clang $LLVM_VERSION's option table is not installed"
mkdir tmp
TMPDIR=$work/tmp python3 "$here/options.py" "$table" "${SEED:-1}" "${CASES:-30}"
