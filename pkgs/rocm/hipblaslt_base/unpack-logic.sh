# shellcheck shell=bash
# unpack-logic GPU…: below this directory, decompresses the logic files that are for those GPUs and deletes the others.
# A file names its GPU in its first lines. One that names none is kept.
set -euo pipefail

# What follows a dash, as in gfx1250-strict, is a mode.
own=" ${*%%-*} "
while IFS= read -rd '' file; do
  named=$(zstd --decompress --stdout "$file" 2>/dev/null | head -n 8 | grep -oE 'gfx[0-9a-f]{3,}' | head -n 1) || true
  if [[ $# -gt 0 && (-z $named || $own == *" $named "*) ]]; then
    zstd --decompress --quiet --rm "$file"
  else
    rm "$file"
  fi
done < <(find . -name '*.yaml.zst' -print0)
