# shellcheck shell=bash disable=SC2154 # run.py sets tests.
# Outside the sandbox, clang would prefer the HIP headers of a distribution to its own.
set -euo pipefail
if (($# == 0)); then
  built=$(nix-build --no-out-link --quiet --expr "$tests.scenarios.beside-debians-rocm.builds")
  # shellcheck disable=SC2086 # Three store paths.
  exec bash "$(dirname "$0")/../debian/enter.sh" "$0" $built
fi

clr=$1 sdk=$2 shell=$3
test -f /usr/include/hip/hip_runtime.h
for compiler in "$clr/bin/hipcc" "$sdk"/bin/{hipcc,amdclang++}; do
  env -i PATH=/usr/bin "$compiler" --offload-arch=gfx1151 -H -c templates/hip/main.hip -o /tmp/main.o 2>/tmp/headers
  grep -q "^\. ${compiler%/bin/*}/.*/hip_runtime.h$" /tmp/headers
  if grep '^\.* /usr/' /tmp/headers >&2; then exit 1; fi
done

# As after `nix develop`, which keeps the host's programs behind its own.
# shellcheck source=/dev/null
source "$shell"
export PATH=$PATH:/usr/bin TMPDIR=/tmp TMP=/tmp
unset NIX_ENFORCE_PURITY
eval "$shellHook" 2>/dev/null
cp -r /flake/templates/hip /tmp/project
echo 'enable_language(CXX)
find_package(hipblas REQUIRED)
target_link_libraries(hello-hip roc::hipblas)' >>/tmp/project/CMakeLists.txt
cmake -S /tmp/project -B /tmp/build -G Ninja
cmake --build /tmp/build
grep '^hipblas_DIR:PATH=/nix/store/' /tmp/build/CMakeCache.txt
grep -qa amdhsa--gfx1201 /tmp/build/hello-hip
env -i LD_TRACE_LOADED_OBJECTS=1 /tmp/build/hello-hip | grep 'libamdhip64.* => /nix/store/'
