# shellcheck shell=bash
# What every remote engine must do. Source it after program.sh.

((LLVM_VERSION >= 22)) || skip "lld $LLVM_VERSION cannot distribute backends"

# exec_unshared OPTION... -- COMMAND...: runs it in the new namespaces that unshare's options name.
exec_unshared() {
    if ((EUID)); then set -- --map-current-user --keep-caps "$@"; fi
    exec unshare "$@"
}

# write_worker FILE COMMANDS: a replacement for thinprof on the workers. In COMMANDS, $3 is the job.
write_worker() {
    printf '#!/bin/sh\nthinprof() { "%s" "$@"; }\n%s\n' "$THINPROF" "$2" >"$1"
    chmod +x "$1"
}

# check_layout_relink LAUNCHER...: workers get the layout and the optimised modules.
# shellcheck disable=SC2154 # read_flags sets ldflags
check_layout_relink() {
    compile_all "$@" -- clang -O2 -g
    link_all program "$@" -- clang -O2
    ASAN_OPTIONS=detect_leaks=0 thinprof record -q --method trace -o layout.prof -- ./program >/dev/null
    link_all program "$@" --layout layout.prof -- clang -O2
    read_flags --profile p.prof --exclude names --layout layout.prof
    link_all in-process clang "${ldflags[@]}"
    assert_same program in-process
}

# check_engine DIRECTORY OPTION...: workers see DIRECTORY, and the options choose the engine.
# shellcheck disable=SC2016,SC2154 # workers expand their commands; read_flags sets ldflags
check_engine() {
    local shared_directory=$1 cc=(thinprof cc --profile p.prof --exclude names "${@:2}")
    write_program
    write_profile p.prof 900 100
    echo right >names
    compile_all "${cc[@]}" -- clang -O2
    read_flags --profile p.prof --exclude names
    link_all in-process clang "${ldflags[@]}"

    # One worker is killed; another truncates its result and exits with status 0.
    write_worker "$shared_directory/killed" 'kill -KILL $$'
    assert_fails "thinprof: error" link_all program "${cc[@]}" --worker "$shared_directory/killed" -- clang -O2
    write_worker "$shared_directory/truncating" 'thinprof "$@" && truncate -s -9 "${3%job}result"'
    assert_fails "0.result: .*link again" "${cc[@]}" --worker "$shared_directory/truncating" -- clang -shared idle.o -o program
    write_failing_module
    assert_fails "failing.o.*no_such_instruction" "${cc[@]}" -- clang failing.o -o program
    [[ ! -e program ]] || fail "a failed link left a program"

    write_worker "$shared_directory/logged" "echo \"\$3\" >>'$shared_directory/log'; thinprof \"\$@\""
    for _ in cold warm; do
        link_all program "${cc[@]}" --worker "$shared_directory/logged" -- clang -O2
        assert_same program in-process
        assert_equal "$(wc -l <"$shared_directory/log")" 4
    done
    if [[ $(uname -m) == x86_64 ]]; then check_layout_relink "${cc[@]}"; fi
    assert_equal "$(find . "$shared_directory" -name 'thinprof-??????')" ""
}
