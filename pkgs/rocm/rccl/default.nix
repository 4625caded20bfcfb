{
  lib,
  stdenv,
  mkGpuPackage,
  autoPatchelfHook,
  perl,
  pkg-config,
  python3,
  fmt,
  amdsmi,
  clr,
  hipify,
  rocm-core,
  rocprofiler-register,
  roctracer,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rccl";
  inherit gpuTargets;

  scripts = [
    "src"
    "tools"
  ];

  nativeBuildInputs = [
    autoPatchelfHook
    hipify
    perl
    pkg-config
    python3
  ];
  buildInputs = [
    amdsmi
    fmt
    rocprofiler-register
    roctracer
  ];
  includes = [
    clr
    roctracer
  ];
  compileFlags = [
    "-O2"
    "-fno-strict-aliasing"
  ];

  cmakeOptions = {
    HIP_COMPILER = "${clr}/bin/amdclang++";
    HIP_CLANG_NUM_PARALLEL_JOBS = 4;
    ROCM_VERSION = rocm-core.ROCM_LIBPATCH_VERSION;
    ROCM_PATCH_VERSION = rocm-core.ROCM_LIBPATCH_VERSION;
    BUILD_BFD = false;
  };

  requiredSystemFeatures = [ "big-parallel" ];
  meta = {
    description = "Collective communication between GPUs";
    license = with lib.licenses; [
      bsd2
      bsd3
    ];
  };
}
