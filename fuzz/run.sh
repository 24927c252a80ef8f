#!/bin/sh
# run.sh BUILD SECONDS [TARGET...]: fuzzes each target for that long, and stops at the first fault.
set -eu
build=$(cd "$1" && pwd)
seconds=$2
shift 2
fuzz=$(cd "$(dirname "$0")" && pwd)
KERNFIT_BUILD=$build "$fuzz/../.venv/bin/python" "$fuzz/../tests/support/seeds.py" "$build/corpus"
mkdir -p "$build/faults" "$build/profiles"

for target in ${*:-$(LLVM_PROFILE_FILE=/dev/null "$build/fuzz/fuzz")}; do
    [ ! -d "$fuzz/faults/$target" ] || cp "$fuzz/faults/$target"/* "$build/corpus/$target"
    log=$build/$target.log
    KERNFIT_FUZZ_TARGET=$target LLVM_PROFILE_FILE=$build/profiles/%m.profraw "$build/fuzz/fuzz" \
        -max_total_time="$seconds" -timeout=10 -max_len=16384 -artifact_prefix="$build/faults/$target-" \
        "$build/corpus/$target" 2>"$log" || { tail -n 60 "$log"; exit 1; }
    echo "$target: $(tail -n 1 "$log")"
done
