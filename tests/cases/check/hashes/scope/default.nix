{ lib, newScope }:
lib.makeScope newScope (self: {
  a = self.callPackage ./a { };
  again = self.callPackage ./again { };
  fake = self.callPackage ./fake { };
  zeros = self.callPackage ./zeros { };
})
