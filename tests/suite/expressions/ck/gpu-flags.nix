{ lib, rocm }:
map
  (
    scope:
    lib.filter (
      flag: builtins.match "-D[A-Z_]*GPU_(ARCHS|TARGETS)=.*" flag != null
    ) scope.composable_kernel.parts.part-01.cmakeFlags
  )
  [
    rocm.gfx906
    (rocm.forGpuTargets [
      "gfx1030"
      "gfx1151"
    ])
  ]
