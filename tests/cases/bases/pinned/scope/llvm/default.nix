{ stdenv, mkRocmPackage }:
mkRocmPackage stdenv.mkDerivation {
  pname = "llvm";
}
