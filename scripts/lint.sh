#!/bin/sh
# lint.sh BUILD [FILE...]: the format and static checks; with files, clang-tidy reads only those.
set -eu
cd "$(dirname "$0")/.."
build=$1
shift
files() { git ls-files -co --exclude-standard "$@"; }

files '*.c' '*.cc' '*.h' '*.cu' ':!tests/data/programs' | xargs clang-format --dry-run -Werror
.venv/bin/ruff check -q .
.venv/bin/ruff format -q --check .
files '*.py' ':!tests' | xargs -r .venv/bin/mypy --strict --no-error-summary
# One file a run, since clang-tidy 14 misreads va_list in later ones. The analyser's default depth takes minutes.
if [ $# -gt 0 ]; then printf '%s\n' "$@"; else files '*.c'; fi |
    xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" clang-tidy -p "$build" --quiet \
        --extra-arg=-fno-caret-diagnostics \
        --extra-arg=-Xclang --extra-arg=-analyzer-config --extra-arg=-Xclang --extra-arg=max-nodes=30000
