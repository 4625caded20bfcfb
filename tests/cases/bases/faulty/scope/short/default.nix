{ stdenv, lib }:
stdenv.mkDerivation (finalAttrs: {
  pname = "short";
  version = "1.2";
  env.PATCH = lib.versions.patch finalAttrs.version;
})
