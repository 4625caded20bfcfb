{ stdenv }:
stdenv.mkDerivation {
  pname = "clang";
  version = "1";
}
