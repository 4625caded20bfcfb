{ lib, newScope }:
lib.makeScope newScope (self: {
  blas = self.callPackage ./blas { };
  clr = self.callPackage ./clr { };
  fft = self.callPackage ./fft { };
  runtime = self.callPackage ./runtime { };
})
