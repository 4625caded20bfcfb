# Each scope's clr and toolchain, once all of its packages have been instantiated.
{
  lib,
  rocm,
  pinned,
}:
map (
  scope:
  builtins.deepSeq (lib.mapAttrs (_: package: package.drvPath) (pinned scope)) [
    scope.clr.drvPath
    scope.rocm-toolchain.drvPath
  ]
) ([ rocm ] ++ map (name: rocm.${name}) rocm.gpuScopeNames)
