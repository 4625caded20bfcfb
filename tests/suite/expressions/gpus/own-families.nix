{ lib, rocm }:
with rocm;
builtins.seq mine.miopen.drvPath [
  gfx11.rocblas.gpuTargets
  gfx12.rocblas.gpuTargets
  mine.composable_kernel.instanceTargets
  (lib.last gpuScopeNames)
]
