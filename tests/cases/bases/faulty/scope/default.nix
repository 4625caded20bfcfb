{ lib, newScope }:
lib.makeScope newScope (self: {
  behind = self.callPackage ./behind { };
  clr = self.callPackage ./clr { };
  empty = self.callPackage ./empty { };
  fake = self.callPackage ./fake { };
  fixed = self.callPackage ./fixed { };
  follows = self.callPackage ./follows { };
  lost = self.callPackage ./lost { };
  outside = self.callPackage ./outside { };
  ping = self.callPackage ./ping { };
  pong = self.callPackage ./pong { };
  rooted = self.callPackage ./rooted { };
  runtime = self.callPackage ./runtime { };
  short = self.callPackage ./short { };
  twin = self.callPackage ./twin { };
  typo = self.callPackage ./typo { };

  gfx1151 = self.overrideScope (
    _: prev: { clr = prev.clr.override { localGpuTargets = [ "gfx1151" ]; }; }
  );
})
