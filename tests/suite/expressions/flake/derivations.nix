{ lib }:
let
  hasSource =
    _: member: lib.isDerivation member && (builtins.tryEval member.src.outputHash or null).success;
in
scope: lib.mapAttrs (_: package: package.drvPath) (lib.filterAttrs hasSource scope)
