{
  stdenv,
  mkGpuPackage,
  gfortran,
  rocblas,
  rocprim,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocsparse";
  inherit gpuTargets;
  # They need matrices that have no pins.
  unsupportedOptions = { inherit buildTests buildBenchmarks; };

  # No ninja: it holds back output for longer than Hydra's silence limit.
  buildInputs = [
    rocblas
    rocprim
  ];
  fortran = gfortran;
  # Some releases build them unasked.
  cmakeOptions.BUILD_CLIENTS_SAMPLES = false;

  meta.description = "Sparse linear algebra on AMD GPUs";
}
