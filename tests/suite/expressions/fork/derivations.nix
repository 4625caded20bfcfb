# The derivations of the old set and of its fork, in the general scope and in that of one GPU.
{
  lib,
  rocmPackages,
  rocmPackages_10,
}:
map (lib.mapAttrs (_: member: (builtins.tryEval member.drvPath or null).value)) [
  (removeAttrs rocmPackages [ "recurseForDerivations" ])
  rocmPackages_10
  rocmPackages.gfx1151
  rocmPackages_10.gfx1151
]
