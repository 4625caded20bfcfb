# The self-test of one ROCm scope.
{
  lib,
  callPackage,
  rocmPackages,
  # AMD's, for its emulator.
  sdk,
}:
let
  inherit (rocmPackages) clr hipblaslt rocblas;
  isBinary = rocmPackages ? sdk;
  gpus = clr.localGpuTargets or clr.gpuTargets;
  compile = callPackage ./compile-step.nix { inherit clr; };
  hipblasltGpus = lib.intersectLists ((import ../../../nix/lib/gpu-table.nix).supportedBy.hipblaslt
    [ ]
  ) gpus;

  gemms =
    title: program: more:
    map
      (
        type:
        {
          name = "${title} GEMM in ${type}";
          command = [
            program
            type
          ];
          advice = "again without ${lib.toUpper title}_TENSILE_LIBPATH and LD_LIBRARY_PATH, and with ROCM_KPACK_DEBUG=1. A library that does not find its kernels names the file.";
        }
        // more
      )
      [
        "f32"
        "f16"
      ];
in
callPackage ./with-steps.nix { } {
  inherit gpus sdk;
  name = "rocm-selftest";
  subject = "ROCm ${clr.version}, ${if isBinary then "AMD's binaries" else "from source"}";
  attribute = if isBinary then "selftest" else "selftest-from-source";
  # With the start and the end, that is within a minute.
  seconds = 55;
  listGpus = [ (compile ./steps/gpus.cpp { }) ];
  steps = [
    {
      name = "kernel";
      command = [ (compile ./steps/kernel.hip { }) ];
      advice = "again without HIP_DEVICE_LIB_PATH and LD_LIBRARY_PATH, which can bring in another ROCm, and with AMD_LOG_LEVEL=1.";
    }
    {
      name = "run-time compile";
      command = [ (compile ./steps/hiprtc.cpp { libraries = [ "hiprtc" ]; }) ];
      advice = "again with a TMPDIR that can be written to, and with AMD_COMGR_REDIRECT_LOGS=stderr.";
    }
  ]
  ++ gemms "rocBLAS" (compile ./steps/rocblas.cpp {
    inputs = [ rocblas ];
    libraries = [ "rocblas" ];
  }) { }
  ++ gemms "hipBLASLt" (
    if hipblasltGpus == [ ] then
      null
    else
      compile ./steps/hipblaslt.cpp {
        inputs = [
          hipblaslt
          rocmPackages.hipblas-common
        ];
        libraries = [ "hipblaslt" ];
      }
  ) { gpus = hipblasltGpus; };
}
