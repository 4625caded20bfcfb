{
  lib,
  stdenv,
  mkGpuPackage,
  gfortran,
  python3,
  gtest,
  openmp,
  rocsparse,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
  buildSamples ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipsparse";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildBenchmarks buildSamples; }) outputs postInstall;
  # They need matrices that have no pins.
  unsupportedOptions = { inherit buildTests; };

  nativeBuildInputs = [ python3 ];
  buildInputs = [
    rocsparse
  ]
  ++ lib.optional buildBenchmarks gtest
  ++ lib.optional (buildBenchmarks || buildSamples) openmp;
  fortran = gfortran;
  cmakeOptions = {
    BUILD_CLIENTS_BENCHMARKS = buildBenchmarks;
    BUILD_CLIENTS_SAMPLES = buildSamples;
    BUILD_CLIENTS_TESTS = false;
  };

  meta.description = "cuSPARSE's interface to rocSPARSE";
}
