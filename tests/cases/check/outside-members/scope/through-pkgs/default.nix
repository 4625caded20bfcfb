{ stdenv, pkgs }:
stdenv.mkDerivation {
  pname = "through-pkgs";
  version = "1.0";
  buildInputs = [ pkgs.rocmPackages.half ];
}
