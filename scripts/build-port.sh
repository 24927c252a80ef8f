#!/bin/sh
# build-port.sh PORT BUILD: builds libkernfit and its tests with cmake/toolchains/PORT.cmake, in BUILD/PORT.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$2"
parent=$(cd "$2" && pwd)
toolchain=$root/cmake/toolchains/$1.cmake
folder=$parent/$1
prefix=$folder/dependencies

build() {
    cmake --toolchain "$toolchain" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF -B "$@"
    cmake --build "$1" --parallel "$(getconf _NPROCESSORS_ONLN)"
}

"$root/scripts/fetch-sources.sh" "$parent/sources" cmocka libzstd lz4
build "$prefix/build" -S "$root/packaging/libraries" -DSOURCES="$parent/sources" -DFOR_COMMAND=OFF -DCMAKE_C_FLAGS=-O1
cmake --install "$prefix/build" --prefix "$prefix" >/dev/null
build "$folder" -S "$root" -DKERNFIT_LIBRARIES="$prefix" \
    -DKERNFIT_BUILD_COMMAND=OFF -DKERNFIT_BUILD_TESTS=ON -DKERNFIT_WERROR=ON
