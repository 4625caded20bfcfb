{ stdenv, clr }:
stdenv.mkDerivation {
  pname = "follows";
  version = "1.0";
  cmakeFlags = [ "-DGPU_TARGETS=${toString clr.localGpuTargets}" ];
  patches = [ ./used.patch ];
}
