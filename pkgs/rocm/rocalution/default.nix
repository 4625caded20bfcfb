{
  stdenv,
  mkGpuPackage,
  pkg-config,
  openmp,
  openmpi,
  rocblas,
  rocprim,
  rocrand,
  rocsparse,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocalution";
  inherit gpuTargets;

  nativeBuildInputs = [ pkg-config ];
  buildInputs = [
    openmp
    openmpi
    rocblas
    rocprim
    rocrand
    rocsparse
  ];
  cmakeOptions = {
    BUILD_CLIENTS_SAMPLES = false;
    SUPPORT_HIP = true;
    SUPPORT_MPI = true;
    SUPPORT_OMP = true;
  };

  meta.description = "Iterative solvers for sparse systems";
}
