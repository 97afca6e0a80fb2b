#!/bin/sh
# Copies the Docker image's files into the directory $1: the executable, the libraries that it links, and licences.
set -eu
root=$1

mkdir -p "$root/data" "$root/licenses"
mkdir -m 1777 "$root/tmp"
cp dist/venn "$root/venn"
for library in $(ldd dist/venn | grep -o '/[^ ]*'); do
  cp --dereference --parents "$library" "$root"
done
cp LICENSE dist/*LICENSE*.txt "$root/licenses"
for package in libc6 libgcc-s1 libstdc++6; do
  cp "/usr/share/doc/$package/copyright" "$root/licenses/$package.txt"
done
