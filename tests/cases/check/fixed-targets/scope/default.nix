{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  edit = self.callPackage ./edit { };
  stand-in = self.callPackage ./stand-in { };
  variable = self.callPackage ./variable { };

  gfx1151 = self.overrideScope (
    _: prev: { clr = prev.clr.override { localGpuTargets = [ "gfx1151" ]; }; }
  );
})
