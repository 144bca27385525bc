# shellcheck shell=bash
# Sourced by the tests here: a program of five modules, with two files called util.c.
source "$(dirname "$0")/../lib.sh"
source "$here/building.sh"
cp -r "$here/program/." .

# assert_json FILE FILTER EXPECTED
assert_json() { assert_equal "$(jq -c "$2" "$1")" "$3"; }

# Prints the sum of a text profile's counts.
sum_samples() { awk '/^ +[0-9.]+: [0-9]+/ { sum += $2 } END { print sum }' "$1"; }

# Prints profile.txt with the branch in decide() reversed.
flip_profile() {
    sed 's/ 3: 9000 first:9000/ 3: 1000 first:1000/; s/ 4: 1000 second:1000/ 4: 9000 second:9000/' profile.txt
}
