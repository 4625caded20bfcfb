{
  lib,
  stdenv,
  mkGpuPackage,
  gtest,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocprim";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildTests; }) outputs postInstall;
  # They need primbench, which is not in the release's archive.
  unsupportedOptions = { inherit buildBenchmarks; };

  buildInputs = lib.optional buildTests gtest;
  cmakeOptions.BUILD_TEST = buildTests;

  meta.description = "Parallel primitives for GPU kernels, as headers";
}
