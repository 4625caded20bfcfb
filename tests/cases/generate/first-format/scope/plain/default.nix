{ stdenv, mkRocmPackage }:
mkRocmPackage stdenv.mkDerivation {
  pname = "plain";
}
