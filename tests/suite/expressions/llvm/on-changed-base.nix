{
  lib,
  pkgs,
  rocm,
  change,
}:
let
  base = pkgs.llvmPackages_22;
  overlay = _: prev: {
    libllvm = lib.makeOverridable (args: (prev.libllvm.override args).overrideAttrs change) { };
  };
in
rocm.llvm.override {
  llvmPackages_23 = base // {
    override = args: (base.override args).overrideScope overlay;
  };
}
