{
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
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipblas";
  inherit gpuTargets;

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
  cmakeOptions.BUILD_WITH_SOLVER = true;

  meta.description = "cuBLAS's interface to rocBLAS and rocSOLVER";
}
