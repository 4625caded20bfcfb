{ stdenv }:
stdenv.mkDerivation {
  pname = "edit";
  version = "1.0";
  postPatch = "substituteInPlace CMakeLists.txt --replace-fail all 'gfx90a gfx942'";
}
