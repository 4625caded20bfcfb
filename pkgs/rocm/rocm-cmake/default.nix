{
  stdenv,
  mkRocmPackage,
  rocm-core,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocm-cmake";
  buildInputs = [ rocm-core ];
  meta.description = "CMake modules that ROCm's projects share";
}
