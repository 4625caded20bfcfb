{ stdenv, mkRocmPackage }:

mkRocmPackage stdenv.mkDerivation {
  pname = "hip-common";

  # clr builds from this tree, so it is installed as it is.
  useCmake = false;
  dontConfigure = true;
  dontBuild = true;
  installPhase = ''
    runHook preInstall
    cp -r . "$out"
    runHook postInstall
  '';

  meta.description = "The platform-independent part of HIP";
}
