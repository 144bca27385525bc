#!/usr/bin/env bash
# On LLVM's own tests, thinprof differs from LLVM only in the ways that docs/differences.md lists.
source "$(dirname "$0")/../lib.sh"

tests=${THINPROF_TEST_DATA:-}/llvm-tests/SampleProfile
[[ -d $tests ]] || skip "THINPROF_TEST_DATA does not name a directory with llvm-tests/SampleProfile"
((LLVM_VERSION >= 21)) || skip "the tests are written in the IR of LLVM 21"

plugin=$(thinprof flags --compile --compiler clang | sed -E 's/.*-fpass-plugin=([^ ]*).*/\1/')
PYTHONPATH=$here/../annotate python3 -B "$here/run.py" "$tests" "$plugin" "$here/../../../docs/differences.md"
