# What today's flake at `root` reads wrongly from the data of the tree `released`.
{
  lib,
  pkgs,
  rocm,
  released,
  root,
}:
let
  before = import (released + "/pkgs/rocm") { inherit pkgs; };
  downloads = scope: lib.mapAttrs (_: source: (builtins.tryEval source.drvPath).value) scope.sources;
  parts = scope: lib.attrNames scope.gfx1151.composable_kernel.parts;
  manifest = release: lib.importJSON (root + "/pkgs/rocm/releases/${release}.json");
  hasArchives =
    release: scopes:
    lib.all (family: scopes.${family}.source.outputHash == (manifest release).tarballs.${family}.hash) (
      lib.attrNames (manifest release).tarballs
    );
  programs = import (root + "/pkgs/programs") pkgs [ "gfx1151" ];

  holds = {
    pins = downloads rocm == downloads before && lib.isString (downloads rocm).clr;
    gpus =
      rocm.allGpuTargets == before.allGpuTargets
      && rocm.gfx11.clr.localGpuTargets == before.gfx11.clr.localGpuTargets;
    plan = parts rocm == parts before;
    archives =
      hasArchives "10.1" pkgs.rocmPackages_10_1-bin && hasArchives "10.2" pkgs.rocmPackages_10_2-bin;
    components = lib.isString pkgs.rocmPackages_10-bin.gfx1151.miopen.drvPath;
    wheels = programs.pytorch.torch.version == (manifest "10.1").pytorch.files.torch.version;
  };
in
lib.attrNames (lib.filterAttrs (_: held: !held) holds)
