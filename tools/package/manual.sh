#!/usr/bin/env bash
# usage: manual.sh THINPROF OUTPUT
# Writes the man page from the command's own help, so the two cannot differ.
set -euo pipefail
thinprof=$1
overview=$("$thinprof" --help)

# A paragraph of help is usage lines, prose, or items whose term stands indented before two spaces.
# A list that several commands share is printed once.
# shellcheck disable=SC2016
to_roff='
function escape(text) {
    gsub(/\\/, "\\e", text); gsub(/-/, "\\-", text); gsub(/\047/, "\\(aq", text)
    return "\\&" text
}
function paragraph(    lines, count, i, line) {
    count = split($0, lines, "\n")
    print ".PP"
    if (lines[1] ~ /^usage:/) {
        print ".nf"
        for (i = 1; i <= count; i++) print "\\fB" escape(substr(lines[i], 8)) "\\fR"
        print ".fi"
    } else if (lines[1] ~ /:$/ && $0 in seen) {
        print escape(lines[1] " as for \047thinprof " seen[$0] "\047.")
    } else {
        seen[$0] = command
        for (i = 1; i <= count; i++) {
            line = lines[i]
            if (line ~ /^  [^ ]/) {
                line = substr(line, 3) "  "
                print ".TP\n\\fB" escape(substr(line, 1, index(line, "  ") - 1)) "\\fR"
                line = substr(line, index(line, "  "))
            } else if (line !~ /^ / && lines[i - 1] ~ /^ /) {
                print ".PP"
            }
            gsub(/^ +| +$/, "", line)
            if (line != "") print escape(line)
        }
    }
}
BEGIN { RS = "" }
$1 == "COMMAND" { command = $2; print ".SS thinprof " command; next }
{ paragraph() }'

{
    cat <<END
.TH THINPROF 1 "" "$("$thinprof" --version)"
.nh
.ad l
.SH NAME
thinprof \\- $(sed -n '1s/^thinprof: //p' <<<"$overview")
.SH SYNOPSIS
.B thinprof
.IR COMMAND " [" ARGUMENT ...]
.SH DESCRIPTION
thinprof takes the place of LLVM's sample loader, in each compile and in link-time optimisation.
END
    grep '^  [a-z]' <<<"$overview" | awk "$to_roff"
    echo .SH COMMANDS
    sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p' <<<"$overview" | while read -r command; do
        printf '\nCOMMAND %s\n\n' "$command"
        "$thinprof" "$command" --help
    done | awk "$to_roff"
    cat <<END
.SH EXIT STATUS
0 for success, 1 for a failure and 2 for wrong usage.
A command that runs a compiler or a linker passes on its status.
.SH SEE ALSO
.BR clang (1),
.BR ld.lld (1),
.BR llvm\\-profdata (1),
and the manual in share/doc/thinprof under the installation's prefix.
END
} >"$2.tmp"
mv "$2.tmp" "$2"
