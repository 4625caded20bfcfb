{ stdenv }:
stdenv.mkDerivation {
  pname = "variable";
  version = "1.0";
  env.ARCHS = "gfx1100;gfx1201";
}
