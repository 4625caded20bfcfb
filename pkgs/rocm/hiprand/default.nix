{
  lib,
  stdenv,
  mkGpuPackage,
  gtest,
  rocrand,
  gpuTargets ? null,
  buildTests ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hiprand";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildTests; }) outputs postInstall;

  buildInputs = [ rocrand ] ++ lib.optional buildTests gtest;
  cmakeOptions.BUILD_TEST = buildTests;

  meta.description = "cuRAND's interface to rocRAND";
}
