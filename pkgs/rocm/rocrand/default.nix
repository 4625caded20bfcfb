{
  lib,
  stdenv,
  mkGpuPackage,
  gbenchmark,
  gtest,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocrand";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildTests buildBenchmarks; }) outputs postInstall;

  buildInputs = lib.optional buildTests gtest ++ lib.optional buildBenchmarks gbenchmark;
  cmakeOptions = {
    BUILD_BENCHMARK = buildBenchmarks;
    BUILD_TEST = buildTests;
  };

  meta.description = "Random numbers on AMD GPUs";
}
