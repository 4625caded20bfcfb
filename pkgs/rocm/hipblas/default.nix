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
    rocprim
    rocsolver
    rocsparse
  ];
  propagatedBuildInputs = [ hipblas-common ];
  fortran = gfortran;
  cmakeOptions = {
    BUILD_CLIENTS_SAMPLES = buildSamples;
    BUILD_WITH_SOLVER = true;
  };

  setupHook = ./setup-hook.sh;

  meta.description = "cuBLAS's interface to rocBLAS and rocSOLVER";
}
