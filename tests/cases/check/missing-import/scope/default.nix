{ lib, newScope }:
lib.makeScope newScope (self: {
  a = self.callPackage ./a { };
  gone = self.callPackage ./gone { };
})
