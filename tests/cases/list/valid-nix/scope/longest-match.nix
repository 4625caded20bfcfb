{ stdenv }:
stdenv.mkDerivation {
  pname = "longest-match";
  version = builtins.head (builtins.elemAt (builtins.split "(rocm|rocm-llvm)" "rocm-llvm") 1);
}
