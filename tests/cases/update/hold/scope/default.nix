{ lib, newScope }:
lib.makeScope newScope (self: {
  agent = self.callPackage ./agent { };
  clr = self.callPackage ./clr { };
  rocdbgapi = self.callPackage ./rocdbgapi { };
  runtime = self.callPackage ./runtime { };
})
