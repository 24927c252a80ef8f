#!/bin/sh
# build-wheels.sh BUILD PLATFORM...: writes the source archive and a wheel for each platform tag to dist, and
# checks them. It works in BUILD/PLATFORM, and takes PYTHON and JOBS from `make wheels`.
set -eu
mkdir -p "$1"
parent=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
zig=$("$PYTHON" -c 'import ziglang; print(ziglang.__path__[0])')/zig
toolchain=$PWD/cmake/toolchains/zig.cmake
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL="$JOBS"

scripts/fetch-sources.sh "$parent/sources"
for platform; do
    case $platform in
    manylinux_2_28_*) target=${platform#manylinux_2_28_}-linux-gnu.2.28 ;;
    win_amd64) target=x86_64-windows-gnu ;;
    *) echo "There is no wheel for $platform." >&2 && exit 2 ;;
    esac
    libraries=$parent/$platform/libraries
    cmake -S packaging/libraries -B "$libraries/build" --log-level=WARNING --toolchain "$toolchain" \
        -DZIG="$zig" -DZIG_TARGET="$target" -DCMAKE_BUILD_TYPE=Release -DSOURCES="$parent/sources"
    cmake --build "$libraries/build"
    cmake --install "$libraries/build" --prefix "$libraries" >/dev/null

    rm -f dist/kernfit-*-"$platform".whl
    "$PYTHON" -m build --wheel --no-isolation -Cbuild-dir="$parent/$platform/kernfit" \
        -Cwheel.tags="py3-none-$platform" -Ccmake.toolchain-file="$toolchain" -Cinstall.strip=false \
        -Ccmake.define.ZIG="$zig" -Ccmake.define.ZIG_TARGET="$target" -Ccmake.define.CMAKE_EXE_LINKER_FLAGS=-s \
        -Ccmake.define.KERNFIT_LIBRARIES="$libraries"
    [ "$platform" = win_amd64 ] || "$PYTHON" -m auditwheel show dist/kernfit-*-"$platform".whl
done
"$PYTHON" -m build --sdist --no-isolation
"$PYTHON" -m twine check --strict dist/kernfit-*.whl dist/kernfit-*[0-9].tar.gz
