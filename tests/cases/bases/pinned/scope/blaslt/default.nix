{
  stdenv,
  mkRocmPackage,
  clr,
  sources,
}:
mkRocmPackage stdenv.mkDerivation {
  pname = "blaslt";
  buildInputs = [ clr ];
  postInstall = "cp ${sources.kernels} $out";
  edits = [
    {
      file = "CMakeLists.txt";
      from = "added by the fetcher";
      to = "";
    }
  ];
}
