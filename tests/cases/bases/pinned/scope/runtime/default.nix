{
  stdenv,
  mkRocmPackage,
  sources,
}:
mkRocmPackage stdenv.mkDerivation {
  pname = "runtime";
  postPatch = "cp -r ${sources.esmi} esmi";
}
