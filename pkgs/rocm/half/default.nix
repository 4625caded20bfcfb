{
  stdenv,
  mkRocmPackage,
  rocm-cmake,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "half";
  nativeBuildInputs = [ rocm-cmake ];
  meta.description = "Half-precision floating point type for C++";
}
