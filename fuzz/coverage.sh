#!/bin/sh
# coverage.sh BUILD: the share of each folder's lines that fuzzing has reached.
set -eu
llvm-profdata merge -o "$1/fuzz.profdata" "$1"/profiles/*.profraw
for folder in base target formats verdict advice archive environment scan fleet gate report; do
    llvm-cov report "$1/fuzz/fuzz" -instr-profile="$1/fuzz.profdata" "$(dirname "$0")/../src/$folder" |
        awk -v folder="src/$folder" '/^TOTAL/ {printf "%-12s %7s of %d lines\n", folder, $10, $8}'
done
