{
  stdenv,
  mkRocmPackage,
  gfortran,
  rocm-cmake,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "hipfort";

  nativeBuildInputs = [
    gfortran
    rocm-cmake
  ];
  cmakeOptions = {
    HIPFORT_COMPILER = "${gfortran}/bin/gfortran";
    HIPFORT_AR = "${gfortran.cc}/bin/gcc-ar";
    HIPFORT_RANLIB = "${gfortran.cc}/bin/gcc-ranlib";
  };

  meta.description = "Fortran interfaces to HIP and ROCm's libraries";
}
