{
  lib,
  rocm,
  flake,
  pinned,
}:
let
  paths = lib.mapAttrs (_: package: package.drvPath);
  # Kyojin and the SDK are outside the scope, and MIOpen's databases are installed as they are.
  isPatched =
    name: _:
    !lib.hasPrefix "miopen-kdb-" name
    && !lib.elem name [
      "kyojin"
      "mivisionx"
      "rocm-sdk"
    ];
in
{
  all = flake.packages.x86_64-linux.patched-sources.drvPath;
  sources = paths (lib.filterAttrs isPatched rocm.sources);
  packages = paths (pinned rocm // pinned rocm.llvm);
}
