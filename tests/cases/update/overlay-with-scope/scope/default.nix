final: prev: {
  rocmPackages = prev.lib.makeScope final.newScope (self: {
    clr = self.callPackage ./clr { };
    half = self.callPackage ./half { };
    runtime = self.callPackage ./runtime { };
  });
}
