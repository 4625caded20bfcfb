{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  half = self.callPackage ./half { };
  mirrored = self.callPackage ./mirrored.nix { };
  own-fetcher = self.callPackage ./own-fetcher.nix { };
  runtime = self.callPackage ./runtime { };
})
