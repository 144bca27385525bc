# shellcheck shell=bash
# Compares `thinprof convert` with llvm-profdata, in each encoding that llvm-profdata can write.

profdata() { llvm-profdata-22 "$1" --sample "${@:2}" 2> >(grep_or_empty -v "Symbol list is not empty" >&2); }

printf '%s\n' main never_sampled >symbols.txt
extbinary_encodings=(
    --extbinary
    '--extbinary --compress-all-sections'
    '--extbinary --use-md5'
    '--extbinary --use-md5 --compress-all-sections --split-layout'
    '--extbinary --split-layout'
    '--extbinary --gen-partial-profile --prof-sym-list=symbols.txt'
    '--extbinary --prof-sym-list=symbols.txt --compress-all-sections'
    '--extbinary --extbinary-write-vtable-type-prof'
    '--extbinary --convert-sample-profile-layout=flat'
)
# shellcheck disable=SC2034 # for the tests that source this
all_encodings=(--text '--text --split-layout' --binary "${extbinary_encodings[@]}")

# What LLVM sees besides the samples: the summary, the symbol list and the profile's flags.
describe_profile() {
    profdata show --show-detailed-summary --show-prof-sym-list --function=none "$1" 2>/dev/null
    if [[ $(head -c 1 "$1" | od -An -tx1) == ' 84' ]]; then
        profdata show --show-sec-info-only "$1" |
            grep_or_empty -oE 'partial|context|preInlined|fs-discriminator|md5|probe' | sort -u
    fi
}

# assert_converts FILE
assert_converts() {
    profdata merge --text "$1" -o expected.txt
    thinprof convert "$1" --format text -o actual.txt 2>/dev/null
    cmp expected.txt actual.txt || fail "$1 ($encoding) as text"
    thinprof convert "$1" -o actual.afdo "${@:2}"
    profdata merge --text actual.afdo -o actual.txt
    cmp expected.txt actual.txt || fail "$1 ($encoding) as extbinary"
    # Text has no flags to compare, so LLVM's own conversion of it stands in.
    local reference=$1
    if [[ $encoding == --text* ]]; then
        reference=reference.afdo
        profdata merge --extbinary "$1" -o $reference
    fi
    diff <(describe_profile "$reference") <(describe_profile actual.afdo) || fail "$1 ($encoding): other flags"
}

# assert_converts_in_encodings FILE ENCODING...
assert_converts_in_encodings() {
    local encoding options compress
    for encoding in "${@:2}"; do
        read -ra options <<<"$encoding"
        profdata merge "${options[@]}" "$1" -o encoded.prof
        compress=()
        [[ $encoding != *compress* ]] || compress=(--compress)
        assert_converts encoded.prof "${compress[@]}"
    done
}
