{ stdenv }:
stdenv.mkDerivation {
  pname = "a";
  version = "1.0";
}
