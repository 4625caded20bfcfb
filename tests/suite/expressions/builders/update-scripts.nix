{
  lib,
  pkgs,
  rocm,
}:
{
  tool = lib.getExe pkgs.rocm-scope;
  scripts = map (package: package.updateScript) [
    rocm.clr
    rocm.half
    rocm.rocblas
    rocm.composable_kernel
    rocm.hiprt
    pkgs.kyojin
    pkgs.rocm-sdk
  ];
}
