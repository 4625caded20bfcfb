{
  stdenv,
  mkRocmPackage,
  rocm-comgr,
  rocm-runtime,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocprof-trace-decoder";
  buildInputs = [
    rocm-comgr
    rocm-runtime
  ];
  cmakeOptions.BUILD_INTEGRATION_TESTS = false;
  meta.description = "Decodes traces of a GPU's threads";
}
