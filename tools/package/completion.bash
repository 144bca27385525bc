# shellcheck shell=bash
# Bash completion for thinprof. It reads the command's own help, so it knows every option.
_thinprof() {
    local word=${COMP_WORDS[COMP_CWORD]} earlier words
    COMPREPLY=()
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $earlier != -- ]] || return 0
    done
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$1" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        words="--help $("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n '/^usage:/,/^$/p; s/^  \(-\([^ ]\| [^ ]\)*\).*/\1/p' |
            grep -oE -- '--[a-z][a-z-]*' | sort -u)"
    elif ((COMP_CWORD == 2)); then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^\(usage:\)\? *thinprof [a-z]* \[\?\([a-z][a-z]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}
# With nothing to offer, it completes file names.
complete -o default -F _thinprof thinprof
