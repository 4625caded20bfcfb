{ stdenv, mkRocmPackage }:
mkRocmPackage stdenv.mkDerivation {
  pname = "asset";
}
