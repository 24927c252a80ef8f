#!/bin/sh
# man-page.sh PAGE [EMULATOR...] KERNFIT: writes the man page from the command's own help.
set -eu
page=$1
shift

# Usage lines stay as they are. An indented line is a term and, after two spaces, its meaning.
to_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./' | awk '
        /^Usage: / || (usage && /^ +kernfit /) {
            sub(/^(Usage:)? +/, ""); print ".B " $0 "\n.br"; usage = 1; next
        }
        usage { print ".PP"; usage = 0; if ($0 == "") next }
        /^  [^ ]/ {
            line = substr($0, 3); gap = index(line "  ", "  ")
            meaning = substr(line, gap); sub(/^ +/, "", meaning)
            print ".TP\n.B " substr(line, 1, gap - 1); if (meaning != "") print "\\&" meaning
            next
        }
        /^$/ { print ".PP"; next }
        { sub(/^ +/, ""); print }'
}

commands=$("$@" --help | awk '/^  [a-z]/ { print $1 }')
[ -n "$commands" ]
{
    printf '.TH KERNFIT 1 "" "%s"\n.nh\n.ad l\n.SH NAME\n' "$("$@" --version)"
    printf 'kernfit \\- tell whether a GPU binary will run on a GPU and driver\n.SH DESCRIPTION\n'
    "$@" --help | to_roff
    for command in $commands; do
        printf '.SH "KERNFIT %s"\n' "$(echo "$command" | tr a-z A-Z)"
        "$@" "$command" --help | to_roff
    done
} >"$page"
