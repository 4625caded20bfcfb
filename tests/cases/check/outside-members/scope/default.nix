{
  lib,
  newScope,
  pkgs,
}:
lib.makeScope newScope (self: {
  half = self.callPackage ./half { };
  through-pkgs = self.callPackage ./through-pkgs { };
  versioned = self.callPackage ./versioned { };
  called-outside = pkgs.callPackage ./called-outside { };
})
