{ lib, rocm }:
map
  (
    package:
    with package;
    builtins.seq drvPath [
      (lib.length (lib.attrNames parts))
      supportsTargetArches
      meta.broken
      parts.part-01.requiredSystemFeatures
    ]
  )
  (
    map (scope: scope.composable_kernel) [
      rocm.gfx906
      rocm.gfx1151
      rocm.gfx12
      (rocm.forGpuTargets [
        "gfx1100"
        "gfx1151"
      ])
      rocm
    ]
    ++ [ (rocm.composable_kernel.override { miOpenReqLibsOnly = false; }) ]
  )
