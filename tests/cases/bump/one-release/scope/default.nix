{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  rocprofiler-register = self.callPackage ./rocprofiler-register { };
})
