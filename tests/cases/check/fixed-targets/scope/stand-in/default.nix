{ stdenv }:
stdenv.mkDerivation {
  pname = "stand-in";
  version = "1.0";
  cmakeFlags = [ "-DGPU_TARGETS=gfx942" ];
}
