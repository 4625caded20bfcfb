# What nixpkgs' recipes read from `rocmPackages`, under an overlay that puts AMD's binaries there.
pkgs:
let
  inherit (pkgs) lib;
  rocm = pkgs.rocmPackages;
  # The name of the derivation, once it is instantiated.
  nameOf = package: lib.removeSuffix ".drv" (lib.substring 33 (-1) (baseNameOf package.drvPath));
in
{
  inherit (rocm.clr) version localGpuTargets;
  inherit (rocm.composable_kernel) anyMfmaTarget;
  hipClangPath = lib.removePrefix "${rocm.clr}" rocm.clr.hipClangPath;
  ckSource = rocm.composable_kernel.src.rocmPin;
  packages = map nameOf [
    rocm.clr.icd
    rocm.llvm.llvm
    rocm.llvm.openmp
    rocm.stdenv.cc
    rocm.rocprofiler-sdk.dev
    rocm.rocm-core
    pkgs.python3Packages.amdsmi
  ];
  programs = map (package: package.drvPath != "") [
    (pkgs.whisper-cpp.override { rocmSupport = true; })
    pkgs.btop-rocm
  ];
}
