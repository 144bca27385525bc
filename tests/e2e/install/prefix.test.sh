#!/usr/bin/env bash
# An installed and moved prefix: the example, the man page, completion and the library.
source "$(dirname "$0")/../lib.sh"
source "$here/installed.sh"

install_into prefix
prefix=$PWD/prefix
checkout=$(cd "$here/../../.." && pwd)
assert_equal "$(grep_or_empty -rIlF -e "$build_tree/" -e "$checkout/" -e original-prefix prefix)" ""
build_installed_example "$prefix"

# An empty entry in a search path would load libraries from wherever a build runs.
readelf --dynamic {"$prefix","$build_tree"}/lib/thinprof/thinprof-* >dynamic
assert_lacks dynamic 'R(UN)?PATH.*(\[:|::|:\])'

complete_line() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _thinprof "$1"
    echo "${COMPREPLY[*]}"
}
# shellcheck source=../../../tools/package/completion.bash
source prefix/share/bash-completion/completions/thinprof
assert_equal "$(complete_line thinprof fl)" flags
assert_equal "$(complete_line thinprof flags --compile --pro)" --profile
assert_equal "$(complete_line thinprof cache pu)" publish
assert_equal "$(complete_line thinprof cc -- clang --)" ""

# Every command and option that completion offers is in the man page.
MANWIDTH=200 LC_ALL=C man --warnings -l prefix/share/man/man1/thinprof.1 >page 2>warnings
assert_equal "$(cat warnings)" ""
for command in $(complete_line thinprof ''); do
    [[ $command != -* ]] || continue
    assert_has page "^ +thinprof $command\$"
    thinprof "$command" --help >help
    assert_lacks help '^  -([^ ]| [^ ])*$' # two spaces separate an option from its description
    for option in $(complete_line thinprof "$command" --); do
        [[ $option == --help ]] || assert_has page "$option\\b"
    done
done

# --help may follow other options, but belongs to a command after `--`.
for command in flags cc backend distribute cache; do
    assert_equal "$(thinprof "$command" --cache unused --help)" "$(thinprof "$command" --help)"
done
assert_equal "$(thinprof report --json -h)" "$(thinprof report --help)"
assert_equal "$(thinprof record -o unused --help)" "$(thinprof record --help)"
assert_equal "$(thinprof cc -- clang --help)" "$(clang --help)"

assert_has "$prefix/share/doc/thinprof/CHANGELOG.md" '\]\(layout\.md\)'

example=$prefix/share/doc/thinprof/examples/library
expected='clamp: entered 1000 times, negative 100 times'
read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name thinprof.pc)") \
    pkg-config --cflags --libs thinprof)
for standard in c17 c23; do
    cc -std=$standard -Wall -Wextra -Wpedantic -Werror "$example/toy.c" "${flags[@]}" -o toy
    assert_equal "$(./toy "$example/toy.prof" | tail -n 1)" "$expected"
done
echo '#include <thinprof.h>
int main() { tp_arena_free(tp_arena_new()); }' | c++ -x c++ - -x none "${flags[@]}" -o from-c++
./from-c++

# Each installed header compiles alone, and all of them compile together.
mapfile -t headers < <(cd prefix/include/thinprof && find . -name '*.h' -printf '%P\n' | sort)
printf '#include <%s>\n' "${headers[@]}" >all_headers.c
cc -std=c17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${flags[@]}" -xc all_headers.c \
    "${headers[@]/#/prefix/include/thinprof/}"
assert_lacks all_headers.c 'map\.h|buffer\.h|cursor\.h|summary/infer'

cmake -S "$example" -B toy-build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
ninja -C toy-build >/dev/null
assert_equal "$(toy-build/toy "$example/toy.prof" | tail -n 1)" "$expected"
