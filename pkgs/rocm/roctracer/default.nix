{
  lib,
  stdenv,
  mkRocmPackage,
  doxygen,
  graphviz,
  writableTmpDirAsHomeHook,
  python3,
  libbacktrace,
  libxml2,
  clr,
  buildDocs ? false,
  buildTests ? false,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "roctracer";
  outputs = [ "out" ] ++ lib.optional buildDocs "doc";
  # Their GPU code is compiled by cmake's target for clang, which is not the toolchain's.
  unsupportedOptions = { inherit buildTests; };

  edits = [
    {
      # The tests need a GPU, and have no switch.
      file = "CMakeLists.txt";
      from = "add_subdirectory(test)";
      to = "";
    }
  ];

  nativeBuildInputs = [
    clr
    (python3.withPackages (python: [ python.cppheaderparser ]))
  ]
  ++ lib.optionals buildDocs [
    doxygen
    graphviz
    writableTmpDirAsHomeHook
  ];
  buildInputs = [
    libbacktrace
    libxml2
  ];
  includes = [ libbacktrace ];

  cmakeOptions.CMAKE_MODULE_PATH = "${clr}/lib/cmake/hip";

  # cmake writes the Doxyfile to the build directory.
  postInstall = lib.optionalString buildDocs (
    import ../api-docs.nix {
      name = "roctracer";
      directory = ".";
    }
  );

  meta.description = "Traces calls to HIP and HSA";
}
