{ lib, rocm }:
map
  ({ clr, ... }: with clr;
    [
      (lib.length gpuTargets)
      (clr.localGpuTargets or "absent")
      gpuArchSuffix
      (selectGpuTargets {
        supported = [
          "gfx942"
          "gfx1201"
        ];
      })
      (selectGpuTargets { supported = [ ]; })
    ])
  [
    rocm
    rocm.gfx1151
    rocm.gfx12
    {
      clr = rocm.clr.override {
        localGpuTargets = [
          "GFX90A:xnack+"
          "gfx90a"
        ];
      };
    }
  ]
