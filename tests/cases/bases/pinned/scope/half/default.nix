{ stdenv, mkRocmPackage }:
mkRocmPackage stdenv.mkDerivation {
  pname = "half";
}
