{
  lib,
  stdenv,
  mkGpuPackage,
  boost,
  fftw,
  fftwFloat,
  gtest,
  clr,
  hiprand,
  openmp,
  rocfft,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
  buildSamples ? false,
}:

mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "hipfft";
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

  buildInputs = [
    rocfft
  ]
  ++ lib.optionals (buildTests || buildBenchmarks || buildSamples) [
    boost
    fftw
    fftwFloat
    gtest
    hiprand
    openmp
  ];
  cmakeOptions = {
    CMAKE_C_COMPILER = "hipcc";
    CMAKE_CXX_COMPILER = "hipcc";
    HIP_PATH = clr;
    BUILD_CLIENTS_BENCH = buildBenchmarks;
    BUILD_CLIENTS_SAMPLES = buildSamples;
    BUILD_CLIENTS_TESTS = buildTests;
  };

  meta.description = "cuFFT's interface to rocFFT";
}
