{ stdenv }:
stdenv.mkDerivation {
  pname = "extra";
  version = "1.0";
}
