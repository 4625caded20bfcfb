{
  lib,
  stdenv,
  mkGpuPackage,
  gfortran,
  blas,
  fmt,
  gtest,
  lapack,
  rocblas,
  rocprim,
  rocsparse,
  gpuTargets ? null,
  buildTests ? false,
  buildBenchmarks ? false,
}:
let
  # They compare their results with LAPACK's.
  buildClients = buildTests || buildBenchmarks;
in
mkGpuPackage stdenv.mkDerivation {
  pname = "rocsolver";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildTests buildBenchmarks; }) outputs postInstall;

  # No ninja: it holds back output for longer than Hydra's silence limit.
  nativeBuildInputs = lib.optional buildClients gfortran;
  buildInputs = [
    fmt
    rocblas
    rocprim
    rocsparse
  ]
  ++ lib.optionals buildClients [
    blas
    lapack
  ]
  ++ lib.optional buildTests gtest;
  cmakeOptions = {
    BUILD_CLIENTS_BENCHMARKS = buildBenchmarks;
    BUILD_CLIENTS_TESTS = buildTests;
    HIP_CLANG_NUM_PARALLEL_JOBS = 4;
    # nixpkgs' `lapack` has no cmake files.
    ROCSOLVER_FIND_PACKAGE_LAPACK_CONFIG = false;
  };

  requiredSystemFeatures = [ "big-parallel" ];
  meta = {
    maxSilent = 4 * 3600;
    description = "LAPACK for AMD GPUs";
    license = lib.licenses.bsd2;
  };
}
