{ lib, newScope }:
lib.makeScope newScope (self: {
  added-passthru = self.callPackage ./added-passthru.nix { };
  added-phase = self.callPackage ./added-phase.nix { };
  asserted = self.callPackage ./asserted.nix { };
  fetched = self.callPackage ./fetched.nix { };
  own-default = self.callPackage ./own-default.nix { };
  path-first = self.callPackage ./path-first.nix { };
})
