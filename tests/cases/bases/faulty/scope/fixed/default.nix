{ stdenv }:
stdenv.mkDerivation {
  pname = "fixed";
  version = "1.0";
  cmakeFlags = [ "-DGPU_TARGETS=gfx90a;gfx942" ];
}
