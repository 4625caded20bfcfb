{ lib, newScope }:
lib.makeScope newScope (self: {
  llvm = {
    clang = self.callPackage ./clang.nix { };
    mlir = self.callPackage ./mlir.nix { };
  };
  clr = self.callPackage ./clr.nix { };
  blas_base = self.callPackage ./blas.nix { };
  blas = self.blas_base.override { withKernels = true; };
  solver = self.callPackage ./solver.nix { };
})
