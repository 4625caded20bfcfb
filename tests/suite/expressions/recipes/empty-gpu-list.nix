# aotriton is nixpkgs' own recipe, with its own meaning for the list.
{
  lib,
  rocm,
  pinned,
}:
let
  takesTargets = _: member: lib.functionArgs member.override or lib.id ? gpuTargets;
  withNone = member: builtins.tryEval (member.override { gpuTargets = [ ]; }).drvPath;
in
lib.mapAttrs (_: member: (withNone member).value == member.drvPath) (
  lib.filterAttrs takesTargets (removeAttrs (pinned rocm.gfx1151) [ "aotriton" ])
)
