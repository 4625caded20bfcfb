{
  lib,
  stdenv,
  mkGpuPackage,
  gtest,
  amdsmi,
  openmp,
  rocblas,
  gpuTargets ? null,
  buildBenchmarks ? false,
  buildExtendedTests ? false,
  buildSamples ? false,
  buildTests ? false,
}:
let
  # Benchmarks and extended tests are variants of the tests.
  withTests = buildTests || buildExtendedTests || buildBenchmarks;
in
mkGpuPackage stdenv.mkDerivation {
  pname = "rocwmma";
  outputs = [
    "out"
  ]
  ++ lib.optional withTests "test"
  ++ lib.optional buildBenchmarks "benchmark"
  ++ lib.optional buildSamples "sample";
  inherit gpuTargets;
  gpuVariables = [ "GPU_TARGETS" ];

  buildInputs = [
    openmp
  ]
  ++ lib.optionals withTests [
    amdsmi
    gtest
    rocblas
  ];
  cmakeOptions = {
    ROCWMMA_BUILD_SAMPLES = buildSamples;
    ROCWMMA_BUILD_TESTS = withTests;
  }
  // lib.optionalAttrs withTests {
    ROCWMMA_BENCHMARK_WITH_ROCBLAS = buildBenchmarks;
    ROCWMMA_BUILD_BENCHMARK_TESTS = buildBenchmarks;
    ROCWMMA_BUILD_EXTENDED_TESTS = buildExtendedTests;
    # It would be downloaded.
    ROCWMMA_USE_SYSTEM_GOOGLETEST = true;
  };

  # All programs land in one directory. Those that are neither benchmarks nor samples are tests.
  postInstall =
    lib.optionalString withTests ''
      moveToOutput bin "$test"
    ''
    + lib.optionalString buildBenchmarks ''
      moveToOutput 'bin/*-bench' "$benchmark"
    ''
    + lib.optionalString buildSamples ''
      for prefix in simple perf hipRTC; do
        moveToOutput "bin/''${prefix}_*" "$sample"
      done
    '';

  meta.description = "Headers for the GPUs' matrix instructions";
}
