#!/bin/sh
# fetch-sources.sh DIR [NAME...]: unpacks the releases in packaging/libraries/sources.txt into DIR/NAME; by
# default all of them. A release whose file is not in DIR yet comes from this Debian system's mirror, and apt's
# own settings and lists are left as they are.
set -eu
suite=trixie
list=$(cd "$(dirname "$0")/.." && pwd)/packaging/libraries/sources.txt
mkdir -p "$1"
cd "$1"
shift

apt_here() {
    apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts="$PWD/apt/none" \
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

download() {
    if [ ! -d apt ]; then
        mkdir -p apt/lists/partial apt/none
        apt-get indextargets --no-release-info --format "deb-src \$(REPO_URI) $suite main" \
            "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" "Identifier: Packages" | sort -u >apt/sources.list
        apt_here update
    fi
    apt_here source --only-source --download-only --tar-only "$1"
}

trap 'rm -rf apt' EXIT
grep -v '^#' "$list" | while read -r name file sum; do
    case " ${*:-$name} " in *" $name "*) ;; *) continue ;; esac
    [ ! -f "$name/$sum" ] || continue
    [ -f "$file" ] || download "$name"
    echo "$sum  $file" | sha256sum --check --quiet
    rm -rf "$name"
    mkdir "$name"
    tar -xf "$file" -C "$name" --strip-components 1
    touch "$name/$sum"
done
