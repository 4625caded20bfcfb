{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  half = self.callPackage ./half { };
  runtime = self.callPackage ./runtime { };
  solver = self.callPackage ./solver.nix { };
})
