{ lib, rocm }:
map
  (
    hiprt:
    lib.intersectLists hiprt.gpuTargets [
      "gfx950"
      "gfx1031"
      "gfx1151"
    ]
  )
  [
    rocm.hiprt
    rocm.gfx1151.hiprt
    rocm.gfx950.hiprt
    (rocm.hiprt.override { gpuTargets = [ "gfx1031" ]; })
  ]
