{ stdenv, blas }:
stdenv.mkDerivation {
  pname = "solver";
  version = "1";
  buildInputs = [ blas ];
}
