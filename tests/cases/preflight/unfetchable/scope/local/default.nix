{ stdenv }:
stdenv.mkDerivation {
  pname = "local";
  version = "1.0";
  src = ./.;
  postPatch = "patchShebangs bin";
}
