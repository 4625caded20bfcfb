{
  lib,
  stdenv,
  mkGpuPackage,
  gbenchmark,
  gtest,
  sqlite,
  rocprim,
  rocrand,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocthrust";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildTests buildBenchmarks; }) outputs postInstall;

  buildInputs =
    lib.optionals buildTests [
      gtest
      sqlite
    ]
    ++ lib.optionals buildBenchmarks [
      gbenchmark
      rocrand
    ];
  propagatedBuildInputs = [ rocprim ];
  cmakeOptions = {
    BUILD_BENCHMARK = buildBenchmarks;
    BUILD_TEST = buildTests;
    # The tests would download it.
    SQLITE_USE_SYSTEM_PACKAGE = true;
  };

  meta = {
    description = "Parallel algorithms in the style of Thrust";
    license = lib.licenses.asl20;
  };
}
