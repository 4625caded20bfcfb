{ stdenv }:
stdenv.mkDerivation {
  pname = "half";
  version = "1.0";
}
