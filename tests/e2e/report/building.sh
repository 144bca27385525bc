# shellcheck shell=bash
# Functions that build the copy of program/ in the working directory.
sources=(main.c leaves.c a/util.c b/util.c order.cpp)

# compile OPTION...
compile() {
    local flags source
    thinprof flags --compile --lines "$@" >flags.txt
    mapfile -t flags <flags.txt
    for source in "${sources[@]}"; do
        clang -O2 -w -flto=thin -gline-tables-only -fdebug-info-for-profiling "${flags[@]}" \
            -c "$source" -o "$source.o"
    done
}

# link_as OUTPUT OPTION...
link_as() {
    local flags
    thinprof flags --link --lines "${@:2}" >flags.txt
    mapfile -t flags <flags.txt
    clang -O2 -flto=thin -fuse-ld=lld "${flags[@]}" "${sources[@]/%/.o}" -o "$1"
}

build() {
    compile "$@"
    link_as program "$@"
}
