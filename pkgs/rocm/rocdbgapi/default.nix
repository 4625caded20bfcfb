{
  lib,
  stdenv,
  mkRocmPackage,
  doxygen,
  graphviz,
  writableTmpDirAsHomeHook,
  rocm-cmake,
  rocm-comgr,
  rocm-runtime,
  buildDocs ? false,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocdbgapi";
  outputs = [ "out" ] ++ lib.optional buildDocs "doc";

  nativeBuildInputs = [
    rocm-cmake
  ]
  ++ lib.optionals buildDocs [
    doxygen
    graphviz
    writableTmpDirAsHomeHook
  ];
  buildInputs = [
    rocm-comgr
    rocm-runtime
  ];

  # cmake writes the Doxyfile to the build directory.
  postInstall = lib.optionalString buildDocs (
    import ../api-docs.nix {
      name = "amd-dbgapi";
      directory = ".";
    }
  );

  meta.description = "What debuggers use to control AMD GPUs";
}
