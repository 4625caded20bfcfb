{ lib, newScope }:
lib.makeScope newScope (self: {
  a = self.callPackage ./a { };
  b = self.callPackage ./b { };
  c = self.callPackage ./c { };
})
