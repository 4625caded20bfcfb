{ lib, newScope }:
lib.makeScope newScope (self: {
  a = self.callPackage ./a { };
})
