{ lib, newScope }:
lib.makeScope newScope (self: {
  solver = self.callPackage ./solver.nix { };
})
