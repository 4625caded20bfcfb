# shellcheck shell=bash
# Checks that composable_kernel has what MIOpen takes from it. MIOpen itself would build and install without a word.

# requireFamilies SOURCE SKIPPED_FAMILY…
requireFamilies() {
  local source=$1 family user missing=()
  shift
  [[ -d $source/src ]] || { echo "error: MIOpen's source has no directory src to look in." >&2 && return 1; }
  for family in "$@"; do
    user=$(grep -rlE "^ *# *include .*tensor_operation_instance/gpu/[a-z_/]*$family" "$source/src" | head -n 1) || true
    if [[ $user ]]; then
      echo "error: MIOpen's ${user#"$source"/} uses the family $family, which composable_kernel leaves out." >&2
      missing+=("\"$family\"")
    fi
  done
  if ((${#missing[@]} > 0)); then
    echo "Use composable_kernel.override { extraFamilies = [ ${missing[*]} ]; }." >&2
    return 1
  fi
}

# requirePlugins SOURCE GPU…, in the configured build directory.
requirePlugins() {
  local source=$1 gpu
  shift
  [[ -d $source/src/ck_impl ]] || return 0
  for gpu in "${@%%-*}"; do
    # A GPU that this release of MIOpen does not know has no plugin to lose.
    grep -rqsw "$gpu" "$source"/{CMakeLists.txt,cmake,src/ck_impl/CMakeLists.txt} || continue
    if [[ -z $(find . -type d -name "MIOpenCKGroupedConv_$gpu.dir") ]]; then
      echo "error: MIOpen would get no composable_kernel plugin for $gpu, although its instances are built. cmake's lines on \"MIOpen CK\" say why." >&2
      return 1
    fi
  done
}

# requireInstances PREFIX
requireInstances() {
  local missing
  missing=$(find "$1/lib" -maxdepth 1 -type f -name 'libMIOpen*.so*' -exec nm --dynamic --undefined-only --demangle {} + |
    sed -nE 's/.*::(add_[a-z0-9_]*instances[a-z0-9_]*).*/  \1/p' | sort -u)
  if [[ $missing ]]; then
    printf 'error: MIOpen calls instances that composable_kernel does not have:\n%s\n' "$missing" >&2
    echo "Name their family in composable_kernel's extraFamilies, or set miOpenReqLibsOnly = false." >&2
    return 1
  fi
}
