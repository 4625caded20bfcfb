{
  stdenv,
  mkRocmPackage,
  rocm-cmake,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "hipblas-common";
  nativeBuildInputs = [ rocm-cmake ];
  meta.description = "Headers that hipBLAS and hipBLASLt share";
}
