{
  stdenv,
  mkGpuPackage,
  gfortran,
  blas,
  lapack,
  suitesparse,
  rocblas,
  rocsolver,
  rocsparse,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipsolver";
  inherit gpuTargets;

  # Not lapack-reference: its libblas.so.3 would break importing torch.
  buildInputs = [
    blas
    lapack
    rocblas
    rocsolver
    rocsparse
    suitesparse
  ];
  fortran = gfortran;
  cmakeOptions = {
    CMAKE_CXX_COMPILER = "hipcc";
    BUILD_WITH_SPARSE = false;
    # It would clone OpenBLAS.
    HIPSOLVER_INTERNAL_LAPACK_BUILD = false;
    HIPSOLVER_FIND_PACKAGE_LAPACK_CONFIG = false;
  };

  meta.description = "cuSOLVER's interface to rocSOLVER";
}
