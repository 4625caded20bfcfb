{ makeScopeWithSplicing', generateSplicesForMkScope }:
makeScopeWithSplicing' {
  otherSplices = generateSplicesForMkScope "rocmPackages";
  f = self: {
    clr = self.callPackage ./clr { };
    half = self.callPackage ./half { };
    runtime = self.callPackage ./runtime { };
  };
}
