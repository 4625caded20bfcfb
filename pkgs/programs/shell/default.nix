# `<gpu>.shell`: HIP development on AMD's SDK, which has the compilers, the libraries, rocgdb and the profiler.
{
  lib,
  callPackage,
  mkShell,
  writeText,
  cmake,
  ninja,
  pkg-config,
  rocmPackages,
}:
let
  gpus = rocmPackages.clr.localGpuTargets;
in
mkShell {
  name = "rocm-shell-${lib.concatStringsSep "-" gpus}";
  packages = [
    cmake
    ninja
    pkg-config
    rocmPackages.sdk
  ];
  # So that a build is for these GPUs on any machine. An option on the command line wins.
  env = {
    CMAKE_TOOLCHAIN_FILE = writeText "gpus.cmake" (
      lib.concatMapStrings
        (variable: ''
          set(${variable} "${lib.concatStringsSep ";" gpus}" CACHE STRING "The GPUs to build for")
        '')
        [
          "CMAKE_HIP_ARCHITECTURES"
          "GPU_TARGETS"
        ]
    );
    HCC_AMDGPU_TARGET = lib.concatStringsSep "," gpus;
    HIPRTC_COMPILE_OPTIONS_APPEND = callPackage ../hiprtc-options.nix { };
  };
  shellHook = ''
    # Outside NixOS, cmake would find the host's ROCm in /usr first.
    export CMAKE_PREFIX_PATH=$ROCM_PATH''${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
    ${(callPackage ../own-gpus { } gpus).filter}
  '';
}
