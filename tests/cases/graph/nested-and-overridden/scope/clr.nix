{ stdenv, llvm }:
stdenv.mkDerivation {
  pname = "clr";
  version = "1";
  nativeBuildInputs = [ llvm.clang ];
}
