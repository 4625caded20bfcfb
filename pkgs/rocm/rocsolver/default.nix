{
  lib,
  stdenv,
  mkGpuPackage,
  fmt,
  rocblas,
  rocprim,
  rocsparse,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocsolver";
  inherit gpuTargets;

  # No ninja: it holds back output for longer than Hydra's silence limit.
  buildInputs = [
    fmt
    rocblas
    rocprim
    rocsparse
  ];
  cmakeOptions.HIP_CLANG_NUM_PARALLEL_JOBS = 4;

  requiredSystemFeatures = [ "big-parallel" ];
  meta = {
    maxSilent = 4 * 3600;
    description = "LAPACK for AMD GPUs";
    license = lib.licenses.bsd2;
  };
}
