# The old set's derivations, and each derivation of the new one with its version. One that fails is an error.
{
  lib,
  rocmPackages,
  rocmPackages_10 ? { },
}:
{
  old = lib.mapAttrs (_: member: (builtins.tryEval member.drvPath or null).value) rocmPackages;
  new = lib.mapAttrs (_: member: builtins.seq member.drvPath member.version or null) (
    # A package that is not there yet may be a `throw`.
    lib.filterAttrs (_: member: (builtins.tryEval (lib.isDerivation member)).value) rocmPackages_10
  );
}
