{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  debugger = self.callPackage ./debugger.nix { };
  half = self.callPackage ./half { };
  merged = self.callPackage ./merged.nix { };
  old-gcc = self.callPackage ./old-gcc.nix { };
  runtime = self.callPackage ./runtime { };
  unheard-of = self.callPackage ./unheard-of.nix { };
  zipped = self.callPackage ./zipped.nix { };
})
