{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  edited = self.callPackage ./edited.nix { };
  flat = self.callPackage ./flat.nix { };
  half = self.callPackage ./half { };
  named = self.callPackage ./named.nix { };
  runtime = self.callPackage ./runtime { };
})
