# The members of nixpkgs' set that no longer evaluate under the overlay.
{
  lib,
  pkgs,
  plain,
}:
let
  works = set: name: (builtins.tryEval (set ? ${name} && builtins.seq set.${name} true)).value;
  members = lib.attrNames (
    removeAttrs plain.rocmPackages [
      "override"
      "overrideDerivation"
      "recurseForDerivations"
    ]
  );
in
lib.filter (name: works plain.rocmPackages name && !works pkgs.rocmPackages name) members
