{ stdenv, half }:
stdenv.mkDerivation {
  pname = "called-outside";
  version = "1.0";
  buildInputs = [ half ];
}
