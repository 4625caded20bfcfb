{
  stdenv,
  mkRocmPackage,
  python3,
  rocm-comgr,
  rocm-runtime,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocprof-trace-decoder";
  nativeBuildInputs = [ python3 ];
  buildInputs = [
    rocm-comgr
    rocm-runtime
  ];
  # By default its Python module is left out when no interpreter is found.
  cmakeOptions.BUILD_PYTHON = true;
  meta.description = "Decodes traces of a GPU's threads";
}
