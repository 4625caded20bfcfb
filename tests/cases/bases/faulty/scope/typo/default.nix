{ stdenv, lib }:
stdenv.mkDerivation {
  pname = "typo";
  version = "1.0";
  buildInputs = [ lib.versions.major.x ];
}
