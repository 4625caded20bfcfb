{
  stdenv,
  mkRocmPackage,
  hipcc,
  hsakmt,
}:
mkRocmPackage stdenv.mkDerivation {
  pname = "clr";
  buildInputs = [
    hipcc
    hsakmt
  ];
  edits = [
    {
      file = "CMakeLists.txt";
      from = "project(clr)";
      to = "project(${hipcc})";
    }
  ];
}
