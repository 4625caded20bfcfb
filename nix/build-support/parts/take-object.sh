# shellcheck shell=bash disable=SC2154 # The final build sets partObjects and buildFolder.
# The final build's compiler launcher: it copies the object from its part, and never compiles.
set -eu

while [[ $1 != -o ]]; do shift; done
object=$(realpath --canonicalize-missing --relative-to="$buildFolder" "$2")

for part in $partObjects; do
  if [[ -f $part/$object ]]; then
    exec cp --no-preserve=mode "$part/$object" "$2"
  fi
done
echo "No part has $object, and the final build compiles nothing. It must be configured as the parts are." >&2
exit 1
