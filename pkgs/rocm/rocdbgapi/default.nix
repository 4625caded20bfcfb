{
  stdenv,
  mkRocmPackage,
  hwdata,
  rocm-cmake,
  rocm-comgr,
  rocm-runtime,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocdbgapi";
  nativeBuildInputs = [ rocm-cmake ];
  buildInputs = [
    rocm-comgr
    rocm-runtime
  ];
  cmakeOptions.PCI_IDS_PATH = "${hwdata}/share/hwdata";
  meta.description = "What debuggers use to control AMD GPUs";
}
