{
  lib,
  stdenv,
  base,
  newer,
  withBase,
}:
stdenv.mkDerivation {
  pname = "user";
  version = "1.${toString (1 + 1)}";
  inherit (newer) src;
  buildInputs = lib.optional withBase base;
  postPatch = "ls ${newer}/bin";
  passthru.tests = base;
}
