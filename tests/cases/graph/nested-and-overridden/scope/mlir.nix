{ stdenv, clr }:
stdenv.mkDerivation {
  pname = "mlir";
  version = "1";
  buildInputs = [ clr ];
}
