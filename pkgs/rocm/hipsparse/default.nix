{
  stdenv,
  mkGpuPackage,
  gfortran,
  python3,
  rocsparse,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipsparse";
  inherit gpuTargets;

  nativeBuildInputs = [ python3 ];
  buildInputs = [ rocsparse ];
  fortran = gfortran;
  cmakeOptions = {
    BUILD_CLIENTS_BENCHMARKS = false;
    BUILD_CLIENTS_SAMPLES = false;
    BUILD_CLIENTS_TESTS = false;
  };

  meta.description = "cuSPARSE's interface to rocSPARSE";
}
