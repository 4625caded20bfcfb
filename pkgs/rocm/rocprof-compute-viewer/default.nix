{
  stdenv,
  mkRocmPackage,
  ninja,
  qt6,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocprof-compute-viewer";

  edits = [
    {
      # It would copy Qt into the output.
      file = "CMakeLists.txt";
      from = "install(SCRIPT \${deploy_script})";
      to = "";
    }
  ];

  nativeBuildInputs = [
    ninja
    qt6.wrapQtAppsHook
  ];
  buildInputs = [ qt6.qtbase ];
  cmakeOptions = {
    QT_VERSION_MAJOR = 6;
    RCV_DISABLE_OPENGL = true;
  };

  meta = {
    description = "Shows traces of a GPU's threads";
    mainProgram = "rocprof-compute-viewer";
  };
}
