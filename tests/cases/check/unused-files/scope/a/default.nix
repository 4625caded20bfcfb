{ stdenv }:
stdenv.mkDerivation {
  pname = "a";
  version = "1.0";
  # See mentioned.patch and settings.txt.
  assets = ./assets;
  postInstall = "python ${./install.txt}";
}
