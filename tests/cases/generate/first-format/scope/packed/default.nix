{ stdenv, mkRocmPackage }:
mkRocmPackage stdenv.mkDerivation {
  pname = "packed";
}
