{ stdenv }:
stdenv.mkDerivation {
  pname = "linked";
  version = import ./version.nix;
}
