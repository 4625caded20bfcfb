# shellcheck shell=bash
# share-archives PREFIX [GPU=GENERIC…]
# composable_kernel may install its convolutions once for each GPU, and MIOpen then asks for them by the GPU's name.
# Equal archives become links, and a GPU that a generic target covers gets that target's archive under its own name.
set -euo pipefail
shopt -s nullglob
cd "$1/lib" 2>/dev/null || exit 0
shift

library=device_conv_operations
archives=("lib${library}_"*.a)
for archive in "${archives[@]:1}"; do
  if cmp --silent "${archives[0]}" "$archive"; then ln -sf "${archives[0]}" "$archive"; fi
done

for pair in "$@"; do
  gpu=${pair%=*} generic=${pair#*=}
  # Upstream writes the dashes of a name in its own way.
  for archive in "lib${library}_"${generic//-/?}.a; do
    theirs=${archive#lib} theirs=${theirs%.a} own=${library}_$gpu
    ln -s "$archive" "lib$own.a"
    for export in cmake/composable_kernel/*"$theirs"Targets*.cmake; do
      sed "s/$theirs/$own/g" "$export" >"${export//$theirs/$own}"
    done
  done
done
