{ lib, pkgs }:
lib.filterAttrs (_: path: path != false) (
  lib.mapAttrs (_: member: (builtins.tryEval (member.drvPath or false)).value) (
    removeAttrs (pkgs.rocmPackages // pkgs.rocmPackages.llvm) [
      "rocm-docs-core"
      "rocm-tests"
    ]
  )
)
