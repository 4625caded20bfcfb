{ lib, newScope }:
lib.makeScope newScope (self: {
  clr = self.callPackage ./clr { };
  half = self.callPackage ./half { };
  runtime = self.callPackage ./runtime { };
  tools = {
    tracer = self.callPackage ./tracer.nix { };
    viewer = self.callPackage ./viewer.nix { };
  };
  math = lib.makeScope self.newScope (math: {
    solver = math.callPackage ./solver.nix { };
  });
})
