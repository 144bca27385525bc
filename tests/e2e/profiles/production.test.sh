#!/bin/bash
# Profiles that ship in real builds pass through `thinprof convert` unchanged, as LLVM sees them.
# The small files are tried as they are, and the smallest in every encoding. With
# THINPROF_TEST_FULL=1, every file is tried in every encoding.
source "$(dirname "$0")/../lib.sh"
[[ -d ${THINPROF_TEST_DATA:-}/production ]] || skip "THINPROF_TEST_DATA has no production profiles"
source "$here/encodings.sh"

small=(-size -400k)
[[ -z ${THINPROF_TEST_FULL:-} ]] || small=()
mapfile -t files < <(find "$THINPROF_TEST_DATA/production" -name '*.afdo' "${small[@]}" -printf '%s %p\n' |
    sort -n | cut -d' ' -f2-)
((${#files[@]})) || fail "no profiles found"
for file in "${files[@]}"; do
    encoding=original assert_converts "$file"
    if [[ -n ${THINPROF_TEST_FULL:-} || $file == "${files[0]}" ]]; then
        assert_converts_in_encodings "$file" "${all_encodings[@]}"
    fi
done
