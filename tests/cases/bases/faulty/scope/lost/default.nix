{ stdenv }:
stdenv.mkDerivation {
  pname = "lost";
  version = "1.0";
  patches = [ ./gone.patch ]; # ./stray.patch
}
