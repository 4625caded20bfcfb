{
  lib,
  stdenv,
  mkGpuPackage,
  gfortran,
  blas,
  gtest,
  lapack,
  suitesparse,
  rocblas,
  rocsolver,
  rocsparse,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
  buildSamples ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipsolver";
  inherit gpuTargets;
  inherit
    (import ../clients.nix {
      inherit
        lib
        buildTests
        buildBenchmarks
        buildSamples
        ;
    })
    outputs
    postInstall
    ;

  # Not lapack-reference: its libblas.so.3 would break importing torch.
  buildInputs = [
    blas
    lapack
    rocblas
    rocsolver
    rocsparse
    suitesparse
  ]
  ++ lib.optional buildTests gtest;
  fortran = gfortran;
  cmakeOptions = {
    CMAKE_CXX_COMPILER = "hipcc";
    BUILD_CLIENTS_BENCHMARKS = buildBenchmarks;
    BUILD_CLIENTS_SAMPLES = buildSamples;
    BUILD_CLIENTS_TESTS = buildTests;
    BUILD_WITH_SPARSE = false;
    # It would clone OpenBLAS.
    HIPSOLVER_INTERNAL_LAPACK_BUILD = false;
    HIPSOLVER_FIND_PACKAGE_LAPACK_CONFIG = false;
  };

  meta.description = "cuSOLVER's interface to rocSOLVER";
}
