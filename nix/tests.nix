# The unit tests of nix/, in one evaluation that needs only nixpkgs' lib. Gives those that fail.
lib:
lib.runTests (
  lib.concatMapAttrs (group: lib.mapAttrs' (name: lib.nameValuePair "test ${group}: ${name}")) {
    lib = import ./lib/tests.nix lib;
    build-support = import ./build-support/tests.nix lib;
  }
)
