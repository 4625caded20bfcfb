{ lib, newScope }:
lib.makeScope newScope (
  self:
  let
    narrowTo =
      localGpuTargets:
      self.overrideScope (_: prev: { clr = prev.clr.override { inherit localGpuTargets; }; });
  in
  {
    clr = self.callPackage ./clr { };
    gfx90a = narrowTo [ "gfx90a" ];
    gfx1100 = narrowTo [ "gfx1100" ];
    gfx1151 = narrowTo [ "gfx1151" ];
    gfx11 = narrowTo [
      "gfx1100"
      "gfx1151"
    ];
  }
)
