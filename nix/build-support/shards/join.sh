# shellcheck shell=bash disable=SC2154 # Nix sets out, outputs, hostOutputs, shards, linkedHosts and linkedJoins.

read -ra outputNames <<<"$outputs"
read -ra hostPaths <<<"$hostOutputs"
read -ra shardPaths <<<"$shards"
read -ra linkedHostPaths <<<"$linkedHosts"
read -ra linkedJoinPaths <<<"$linkedJoins"

joined=() retarget=()
for index in "${!outputNames[@]}"; do
  output=${!outputNames[index]}
  cp -r "${hostPaths[index]}" "$output"
  chmod -R u+w "$output"
  joined+=("$output")
  retarget+=(-e "s|${hostPaths[index]}|$output|g")
done
for index in "${!linkedHostPaths[@]}"; do
  retarget+=(-e "s|${linkedHostPaths[index]}|${linkedJoinPaths[index]}|g")
done

# What pointed at a host build now points at its join: links, run paths and text.
while IFS= read -rd '' link; do
  ln -sfn "$(readlink "$link" | sed "${retarget[@]}")" "$link"
done < <(find "${joined[@]}" -type l -print0)
while IFS= read -rd '' file; do
  if isELF "$file"; then
    # The join's name is the shorter one, so the run path is rewritten in place.
    if runPath=$(patchelf --print-rpath "$file" 2>/dev/null) && [[ $runPath ]]; then
      patchelf --set-rpath "$(sed "${retarget[@]}" <<<"$runPath")" "$file"
    fi
  elif grep -qI . "$file"; then
    sed -i "${retarget[@]}" "$file"
  fi
done < <(find "${joined[@]}" -type f -print0)

for shard in "${shardPaths[@]}"; do
  while IFS= read -rd '' file; do
    if [[ ! -e $out/$file && ! -L $out/$file ]]; then
      mkdir -p "$out/${file%/*}"
      cp -P --no-preserve=mode "$shard/$file" "$out/$file"
    elif ! cmp --silent "$shard/$file" "$out/$file"; then
      echo "$shard/$file differs from the file of that name in another part. Overwriting it would break that GPU." >&2
      exit 1
    fi
  done < <(find "$shard" ! -type d -printf '%P\0')
done

# What is left are mentions that nothing follows, such as paths in a code object's metadata.
erase=()
for part in "${hostPaths[@]}" "${linkedHostPaths[@]}" "${shardPaths[@]}"; do
  erase+=(-t "$part")
done
find "${joined[@]}" -type f -exec remove-references-to "${erase[@]}" {} +
