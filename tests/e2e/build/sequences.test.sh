#!/usr/bin/env bash
# After any sequence of edits, profile swaps, option changes, concurrent builds and kills, a cached
# build is byte for byte a cold one. SEED and STEPS choose another or a longer sequence.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"

RANDOM=${SEED:-1}
counts=(100 900)
choices=("--hint-tolerance=5" "--max-promotions=1" "--no-overwrite")
option=${choices[0]}

# build_in DIRECTORY LAUNCHER...
build_in() {
    local cc=(thinprof cc --profile p.prof "$option" -- "${@:2}" clang -O2)
    mkdir -p "$1"
    cp ./*.[ch] p.prof "$1"
    (cd "$1" && compile_all "${cc[@]}" && link_all program "${cc[@]}")
}

# Kills a build, with all that it started, once it has written a random number of files to the caches.
build_and_kill() {
    local file_count=$((RANDOM % 12 + 1)) build_pid
    touch started
    set -m
    build_in killed ccache 2>/dev/null &
    build_pid=$!
    set +m
    while kill -0 $build_pid 2>/dev/null &&
        (($(find "$XDG_CACHE_HOME" "$CCACHE_DIR" -type f -newer started 2>/dev/null | wc -l) < file_count)); do
        sleep 0.005
    done
    kill -KILL -- -$build_pid 2>/dev/null || true
    wait $build_pid 2>/dev/null || true
}

# Simulates a crash during a write, on a file system that does not order data before renames.
truncate_cache_entry() {
    local files
    mapfile -t files < <(find "$XDG_CACHE_HOME" -type f -size +0 | sort)
    local file=${files[RANDOM % ${#files[@]}]}
    truncate -s $((RANDOM % $(stat -c %s "$file"))) "$file"
}

change_random_input() {
    case $((RANDOM % 6)) in
    0) echo "#define HAS_EXTRA_FUNCTION $((1 - $(cut -d ' ' -f 3 config.h)))" >config.h ;;
    1) write_branching_module left && sed -i "s/x % 7/x % $((RANDOM % 2 + 6))/" left.c ;;
    2) option=${choices[RANDOM % 3]} ;;
    *) write_profile p.prof "${counts[RANDOM % 2]}" "${counts[RANDOM % 2]}" "${counts[RANDOM % 2]}" ;;
    esac
}

export TMPDIR=$work
write_program
write_profile p.prof 900 900
build_in cached ccache
for ((step = 1; step <= ${STEPS:-12}; step++)); do
    change_random_input
    state=$({ cat ./*.[ch] p.prof && echo "$option"; } | md5sum | cut -c 1-32)
    [[ -e cold-$state ]] || XDG_CACHE_HOME=$work/cold-$state/cache build_in "cold-$state"
    results=(cached)
    concurrent_pid=
    case $((RANDOM % 4)) in
    0) build_and_kill ;;
    1) truncate_cache_entry ;;
    2)
        build_in concurrent ccache &
        concurrent_pid=$!
        results+=(concurrent)
        ;;
    esac
    build_in cached ccache
    [[ ! $concurrent_pid ]] || wait "$concurrent_pid"
    for result in "${results[@]}"; do
        for file in "${modules[@]/%/.o}" program; do
            cmp "$result/$file" "cold-$state/$file" || fail "step $step of seed ${SEED:-1}"
        done
    done
done
