{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  half = self.callPackage ./half { };
  patched = self.callPackage ./patched.nix { };
  runtime = self.callPackage ./runtime { };
  sibling = self.callPackage ./sibling.nix { };
  vendored = self.callPackage ./vendored.nix { };
})
