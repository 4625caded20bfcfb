{
  lib,
  stdenv,
  mkGpuPackage,
  gfortran,
  gitMinimal,
  python3,
  hipblas-common,
  rocblas,
  rocprim,
  rocsolver,
  rocsparse,
  gpuTargets ? null,
  # LAPACK's routines, such as getrf.
  withSolver ? true,
  buildTests ? false,
  buildBenchmarks ? false,
  buildSamples ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipblas";
  inherit gpuTargets;
  inherit (import ../clients.nix { inherit lib buildSamples; }) outputs postInstall;
  # They link a static LAPACK with 64-bit integers.
  unsupportedOptions = { inherit buildTests buildBenchmarks; };

  # cmake insists on finding git.
  nativeBuildInputs = [
    gitMinimal
    python3
  ];
  buildInputs = [
    rocblas
  ]
  ++ lib.optionals withSolver [
    rocprim
    rocsolver
    rocsparse
  ];
  propagatedBuildInputs = [ hipblas-common ];
  fortran = gfortran;
  cmakeOptions = {
    BUILD_CLIENTS_SAMPLES = buildSamples;
    BUILD_WITH_SOLVER = withSolver;
  };

  setupHook = ./setup-hook.sh;

  meta.description = "cuBLAS's interface to rocBLAS and rocSOLVER";
}
