{
  lib,
  stdenv,
  mkGpuPackage,
  gtest,
  rocprim,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipcub";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildTests; }) outputs postInstall;
  # They need primbench, which is not in the release's archive.
  unsupportedOptions = { inherit buildBenchmarks; };

  buildInputs = lib.optional buildTests gtest;
  propagatedBuildInputs = [ rocprim ];
  cmakeOptions = {
    BUILD_TEST = buildTests;
    # It would be downloaded.
    ROCPRIM_FETCH_METHOD = "PACKAGE";
  };

  meta = {
    description = "CUB's interface to rocPRIM";
    license = lib.licenses.bsd3;
  };
}
