#!@shell@
# shellcheck shell=bash
# Kyojin's Python, with the settings that docs/kyojin.md lists.

@defaults@

# Quietly, since compiling kernels needs no GPU. A server asks for one before it gets here.
{
  @hideOtherGpus@
} 2>/dev/null

# The bitcode of another ROCm crashes the HIP runtime in this process. `nix develop .#sdk` exports one.
inheritedBitcode=${HIP_DEVICE_LIB_PATH:-${DEVICE_LIB_PATH-}}
unset HIP_DEVICE_LIB_PATH DEVICE_LIB_PATH

if [[ -z ${EXL3_HIPCC-}${EXL3_ROCM_SDK-} ]]; then
  unset EXL3_HIPCC EXL3_ROCM_SDK ROCM_PATH HIP_PATH HIP_CLANG_PATH
  @compiler@
  # Otherwise Kyojin names the GCC on the PATH, with which this clang finds no C library.
  export EXL3_GCC_INSTALL_DIR=${EXL3_GCC_INSTALL_DIR:-@gccFolder@}
else
  # Kyojin's own default would take the GCC of a host that is not NixOS.
  export EXL3_GCC_INSTALL_DIR=${EXL3_GCC_INSTALL_DIR-}
  if [[ -n $inheritedBitcode ]]; then
    # The user's compiler may need it, and only hipcc reads this.
    export HIPCC_COMPILE_FLAGS_APPEND="--rocm-device-lib-path=$inheritedBitcode ${HIPCC_COMPILE_FLAGS_APPEND-}"
  fi
fi

export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}@pythonPath@
export PATH=${PATH:+$PATH:}@path@
exec @python@ "$@"
