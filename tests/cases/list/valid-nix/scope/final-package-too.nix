{ stdenv }:
stdenv.mkDerivation (finalAttrs: {
  pname = "final-package-too";
  version = if finalAttrs.finalPackage.doCheck then "2" else "1";
})
