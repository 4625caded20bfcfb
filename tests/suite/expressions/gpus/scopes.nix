{ lib, rocm }:
[
  rocm.gfx1035.rocblas.gpuTargets
  rocm.gfx1250-strict.clr.localGpuTargets
  rocm.gfx9.clr.localGpuTargets
  (lib.length rocm.rocblas.gpuTargets)
  (rocm ? gfx803)
]
