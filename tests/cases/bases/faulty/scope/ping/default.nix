{ stdenv, pong }:
stdenv.mkDerivation {
  pname = "ping";
  version = "1.0";
  buildInputs = [ pong ];
}
