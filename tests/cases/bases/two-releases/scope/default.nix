{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
})
