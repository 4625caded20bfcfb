{ stdenv, ping }:
stdenv.mkDerivation {
  pname = "pong";
  version = "1.0";
  buildInputs = [ ping ];
}
