# A small source, a patch, an edit that names the toolchain, and a phase that copies from a second
# source and reads a variable. Its last command fails unless all of them took effect.
{
  stdenv,
  mkRocmPackage,
  sources,
  clr,
  rocm-toolchain,
}:
mkRocmPackage stdenv.mkDerivation {
  pname = "half";
  src = ./source;
  root = "project";
  patches = [ ./notes.patch ];
  edits = [
    {
      file = "CMakeLists.txt";
      from = "clang";
      to = "${rocm-toolchain}/bin/clang";
    }
  ];
  nativeBuildInputs = [ clr ];
  env.ROCM_PATH = clr;
  postPatch = ''
    cp ${sources.esmi} second.txt
    echo "$ROCM_PATH" >root.txt
    grep new notes.txt && grep rocm-toolchain CMakeLists.txt && grep second second.txt && grep clr- root.txt || exit 1
  '';
  buildPhase = "exit 1";
}
