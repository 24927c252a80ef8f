#!/bin/sh
# build.sh NEW OLD: writes the files of cases/. NEW and OLD are the bin folders of CUDA 13.5 and 13.0.
set -eu
cd "$(dirname "$0")"
new=$1 old=$2 scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
mkdir -p cases

plain() { "$new/nvcc" marker.cu -o "cases/$@"; }
tile() { "$new/nvcc" -std=c++20 --enable-tile tile.cu -o "cases/$@"; }
# join NAME IMAGE...: concatenates images from the older toolkit, whose PTX both drivers can compile.
join() {
    name=$1 images=
    shift
    for target; do
        case $target in sm_*) kind=elf phase=-cubin ;; *) kind=ptx phase=-ptx ;; esac
        "$old/nvcc" $phase -arch="$target" marker.cu -o "$scratch/$target"
        images="$images --image3=kind=$kind,sm=${target#*_},file=$scratch/$target"
    done
    "$new/fatbinary" -64 --concat --create="cases/$name" $images
}
sm75=-gencode=arch=compute_75,code=sm_75 sm80=-gencode=arch=compute_80,code=sm_80 sm90=-gencode=arch=compute_90,code=sm_90

plain plain-sm80-sm90.fatbin -fatbin $sm80 $sm90 --compress-mode=size
plain concat-sm80-sm90.fatbin -fatbin --concat $sm80 $sm90
plain concat-sm80-sm90-lz4.fatbin -fatbin --concat $sm80 $sm90 --compress-mode=speed
plain concat-sm75-sm80.fatbin -fatbin --concat $sm75 $sm80
plain concat-sm80-sm90-new-ptx.fatbin -fatbin --concat $sm80 -arch=sm_90
join concat-sm80-sm90-old-ptx.fatbin sm_80 sm_90 compute_75
join concat-old-ptx.fatbin compute_75 compute_80
tile tile-sm90-ir.fatbin -tilefatbin -arch=sm_90
tile tile-sm90.fatbin -tilefatbin $sm90
tile tile-sm80-ir.fatbin -tilefatbin -arch=sm_80
tile tile-ir.fatbin -tilefatbin -arch=compute_90
tile tile.cubin -tilecubin -arch=sm_90
tile tile.tilebc -tilebc -arch=sm_90
plain lto.fatbin -fatbin -gencode=arch=compute_90,code=lto_90
plain lto.ltoir -ltoir -dlto -arch=sm_90
"$new/fatbinary" -64 --create=cases/empty.fatbin
