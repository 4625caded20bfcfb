{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  half = self.callPackage ./half { };
  migraphx = self.callPackage ./migraphx { };
  runtime = self.callPackage ./runtime { };
})
