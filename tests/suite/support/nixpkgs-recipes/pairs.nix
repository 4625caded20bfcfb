# Each member of a scope that nixpkgs' ROCm has too: `ours`, `theirs`, and `switches`, the Boolean
# arguments of nixpkgs' recipe with their defaults.
{ pkgs, scope }:
let
  inherit (pkgs) lib;
  older = pkgs.rocmPackages;

  # Any source will do for one that is not pinned, as nothing is built.
  pinned = scope.overrideScope (
    _: previous: {
      sources = previous.sources // {
        mivisionx = previous.sources.half;
      };
    }
  );
  olderNames = {
    rocmlir-triton = "rocmlir";
  };

  # Nix does not tell a function's defaults. So the recipe's own head gets a body that returns them.
  defaultsOf =
    package:
    let
      arguments = lib.functionArgs package.override;
      optional = lib.attrNames (lib.filterAttrs (_: hasDefault: hasDefault) arguments);
      recipe = (builtins.unsafeGetAttrPos (lib.head optional) arguments).file;
      head = lib.head (lib.splitString "\n}" (lib.readFile recipe));
      probe = import (builtins.toFile "defaults.nix" "${head}\n}: { inherit ${toString optional}; }");
      supply = name: _: older.${name} or pkgs.${name} or pkgs.python3Packages.${name} or null;
    in
    lib.optionalAttrs (package ? override && optional != [ ]) (
      probe (lib.mapAttrs supply (removeAttrs arguments optional))
    );

  pair = name: ours: rec {
    inherit ours;
    theirs = older.${olderNames.${name} or name};
    switches = lib.filterAttrs (_: lib.isBool) (defaultsOf theirs);
  };
  isPackage = name: member: name == "llvm" || lib.isDerivation member && !member ? mkDerivation;
  isShared = name: member: older ? ${olderNames.${name} or name} && isPackage name member;
  aliases = [
    "clang"
    "hsakmt"
    "miopen-hip"
    "mivisionx-hip"
    "mpi"
    "rpp-hip"
  ];
in
lib.mapAttrs pair (lib.filterAttrs isShared (removeAttrs pinned aliases))
