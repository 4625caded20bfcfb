# The derivations of each named member, which may be a set. None if it does not evaluate.
{
  lib,
  scope,
  names,
}:
lib.genAttrs names (
  name:
  let
    member = scope.${name};
    paths = map (one: one.drvPath) (
      if lib.isDerivation member then [ member ] else lib.filter lib.isDerivation (lib.attrValues member)
    );
    tried = builtins.tryEval (builtins.deepSeq paths paths);
  in
  if tried.success then tried.value else [ ]
)
