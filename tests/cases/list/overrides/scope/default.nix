{
  lib,
  newScope,
  python3Packages,
  cmake,
}:
lib.makeScope newScope (
  self: with self; {
    base = callPackage ./base { };
    alias = self.base;
    newer = base.overrideAttrs { version = "8.0"; };
    user = callPackage ./user { withBase = false; };
    full = user.override { withBase = true; };
    py = python3Packages.callPackage ./user {
      inherit (self) base newer;
      withBase = cmake.isNew;
    };
    gone = throw "removed";
    helper = x: x;
    gfx1151 = overrideScope (_: _: { });
  }
)
