{ pkgs }:
map (set: set.rocmPackages_10.llvm.llvm.stdenv.cc.version) [
  pkgs
  (pkgs.extend (_: prev: { llvmPackages_23 = prev.llvmPackages_21; }))
] == [
  (pkgs.llvmPackages_23 or pkgs.llvmPackages_22).clang.version
  pkgs.llvmPackages_21.clang.version
]
