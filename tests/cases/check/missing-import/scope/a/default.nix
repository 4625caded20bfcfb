{ stdenv }:
stdenv.mkDerivation {
  pname = "a";
  version = import ./version.nix;
}
