# For each check and scenario: what it shows, and a hash of all that it is made from but Debian's files and the emulator.
# A recorded outcome is stale once that hash has changed. It depends on the store's directory, which must be /nix/store.
{ nixpkgs, smallCkPlan }:
let
  lib = import (nixpkgs + "/lib");
  # The program differs with the compiler, so its source stands for it.
  tool = lib.fileset.toSource {
    root = ../..;
    fileset = lib.fileset.unions [
      ../../Cargo.lock
      ../../src
    ];
  };
  tests = import ./. {
    inherit nixpkgs smallCkPlan tool;
    emulator = "/emulator";
  };
  hashOf = inputs: lib.substring 0 16 (builtins.hashString "sha256" (toString inputs));
  describe = entry: derivations: files: {
    inherit derivations;
    reaches = entry.reaches or "built";
    shows = entry.shows or { };
    made_from = hashOf (derivations ++ map (file: "${file}") files);
  };
in
{
  nixpkgs =
    hashOf
      (import nixpkgs {
        config = { };
        overlays = [ ];
      }).hello.drvPath;
  checks = lib.mapAttrs (_: check: describe check [ check.drvPath ] [ ]) tests.checks;
  scenarios = lib.mapAttrs (
    name: scenario:
    describe scenario (lib.catAttrs "drvPath" scenario.builds) (
      [ ./scenarios/${name}.sh ] ++ scenario.reads or [ ]
    )
  ) tests.scenarios;
}
