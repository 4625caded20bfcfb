{ stdenv, rocmPackages }:
stdenv.mkDerivation {
  pname = "outside";
  version = "1.0";
  buildInputs = [ rocmPackages.clr ];
}
