{
  lib,
  stdenv,
  mkGpuPackage,
  pkg-config,
  gtest,
  openmp,
  openmpi,
  rocblas,
  rocprim,
  rocrand,
  rocsparse,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
  buildSamples ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocalution";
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

  nativeBuildInputs = [ pkg-config ];
  buildInputs = [
    openmp
    openmpi
    rocblas
    rocprim
    rocrand
    rocsparse
  ]
  ++ lib.optional buildTests gtest;
  cmakeOptions = {
    BUILD_CLIENTS_BENCHMARKS = buildBenchmarks;
    BUILD_CLIENTS_SAMPLES = buildSamples;
    BUILD_CLIENTS_TESTS = buildTests;
    SUPPORT_HIP = true;
    SUPPORT_MPI = true;
    SUPPORT_OMP = true;
  };

  meta.description = "Iterative solvers for sparse systems";
}
