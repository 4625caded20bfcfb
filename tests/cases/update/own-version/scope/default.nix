{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  docs = self.callPackage ./docs { };
  half = self.callPackage ./half { };
  runtime = self.callPackage ./runtime { };
  triton = self.callPackage ./triton { };
})
