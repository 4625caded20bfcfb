{
  stdenv,
  mkRocmPackage,
  python3,
  libbacktrace,
  libxml2,
  clr,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "roctracer";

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
  ];
  buildInputs = [
    libbacktrace
    libxml2
  ];
  includes = [ libbacktrace ];

  cmakeOptions.CMAKE_MODULE_PATH = "${clr}/lib/cmake/hip";

  meta.description = "Traces calls to HIP and HSA";
}
