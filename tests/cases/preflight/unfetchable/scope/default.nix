{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  gone = self.callPackage ./gone { };
  half = self.callPackage ./half { };
  local = self.callPackage ./local { };
})
