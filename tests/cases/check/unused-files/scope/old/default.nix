{ stdenv }:
stdenv.mkDerivation {
  pname = "old";
  version = "1.0";
}
