# shellcheck shell=bash disable=SC2154 # run.py sets tests.
# Outside the sandbox, clang would prefer the HIP headers of a distribution to its own.
set -euo pipefail
if (($# == 0)); then
  built=$(nix-build --no-out-link --quiet --expr "$tests.scenarios.beside-debians-rocm.builds")
  # shellcheck disable=SC2086 # Two store paths.
  exec bash "$(dirname "$0")/../debian/enter.sh" "$0" $built
fi

clr=$1 sdk=$2
test -f /usr/include/hip/hip_runtime.h
for compiler in "$clr/bin/hipcc" "$sdk"/bin/{hipcc,amdclang++}; do
  env -i PATH=/usr/bin "$compiler" --offload-arch=gfx1151 -H -c templates/hip/main.hip -o /tmp/main.o 2>/tmp/headers
  grep -q "^\. ${compiler%/bin/*}/.*/hip_runtime.h$" /tmp/headers
  if grep '^\.* /usr/' /tmp/headers >&2; then exit 1; fi
done
