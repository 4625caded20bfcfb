{
  stdenv,
  mkGpuPackage,
  gfortran,
  rocblas,
  rocprim,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocsparse";
  inherit gpuTargets;

  # No ninja: it holds back output for longer than Hydra's silence limit.
  buildInputs = [
    rocblas
    rocprim
  ];
  fortran = gfortran;

  meta.description = "Sparse linear algebra on AMD GPUs";
}
