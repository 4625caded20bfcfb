# shellcheck shell=bash

# Prints how many workers of $1 MiB each fit the build's cores and the memory free now; at least 1.
workerCount() {
  local count=${NIX_BUILD_CORES:-1} key kib limit
  while read -r key kib _; do
    if [[ $key == MemAvailable: ]] && ((kib / 1024 / $1 < count)); then
      count=$((kib / 1024 / $1))
    fi
  done <"${2:-/proc/meminfo}"
  # Nix's sandbox usually hides the cgroup.
  limit=$(cat "${3:-/sys/fs/cgroup/memory.max}" 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1048576 / $1 < count)); then
    count=$((limit / 1048576 / $1))
  fi
  echo $((count > 0 ? count : 1))
}
