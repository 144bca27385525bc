# shellcheck shell=bash
# Helpers for testing an installed thinprof. Source it after lib.sh.
build_tree=$(dirname "$(dirname "$THINPROF")")
PATH=${PATH#*:} # without the build tree's command

# install_into PREFIX: installs elsewhere and moves it there, so every test proves relocation.
install_into() {
    cmake --install "$build_tree" --prefix "$PWD/original-prefix" >/dev/null
    mv original-prefix "$1"
}

# run_as_user COMMAND...: runs it without privileges, with ./home as its home and working directory.
run_as_user() {
    local drop_privileges=()
    ((EUID)) || drop_privileges=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    chmod a+rx "$PWD"
    mkdir -p home
    chmod a+rwx home
    "${drop_privileges[@]}" env -i -C home HOME="$PWD/home" PATH="$PATH" "$@"
}

# build_installed_example PREFIX: builds the installed example with its makefile and only CC.
build_installed_example() {
    local example=$1/share/doc/thinprof/examples/synth
    PATH=$1/bin:$PATH
    run_as_user make -s -f "$example/Makefile" VPATH="$example" CFLAGS=-O2 \
        CC="thinprof cc --profile $example/synth.prof --summaries summaries -- clang"
    clang -O2 "$example"/*.c -o plain
    assert_equal "$(run_as_user ./synth 3 5)" "$(./plain 3 5)"
    run_as_user thinprof report --summaries summaries --min-applied 90 >/dev/null
}

# record_installed_example PREFIX: records the example as an ordinary user, and builds with that.
record_installed_example() {
    local example=$1/share/doc/thinprof/examples/synth
    [[ $(uname -m) == x86_64 ]] || { skip_part "tracing requires x86-64" && return; }
    run_as_user thinprof cc --recordable -- clang -O2 "$example"/*.c -o recordable
    assert_equal "$(run_as_user thinprof record -q -o own.prof -- ./recordable 10 50)" "$(./plain 10 50)"
    run_as_user thinprof cc --profile own.prof --summaries own -- clang -O2 "$example"/*.c -o rebuilt
    run_as_user thinprof report --summaries own --min-applied 99 >/dev/null
}
