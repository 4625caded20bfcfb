# For a list of GPUs and families: the `gpus` to compute on, the `archive` of AMD's that has them,
# and the `unshipped` ones, which no archive has.
lib: words:
let
  table = import ./gpu-table.nix;
  named = import ./gpu-names.nix {
    inherit lib;
    allGpuTargets = [ ];
    gpuFamilies = { };
  } words;
  large = lib.subtractLists table.smallIntegrated named;
  isShipped = gpu: table.tarballOf gpu != null;
  archivesOf = gpus: lib.unique (map table.tarballOf (lib.filter isShipped gpus));

  # A desktop's display GPU is not worth the archive of all families.
  comesAtNoCost = gpu: lib.elem gpu large || lib.elem (table.tarballOf gpu) (archivesOf large);
  gpus = if large == [ ] then named else lib.filter comesAtNoCost named;
  archives = archivesOf gpus;
in
{
  inherit gpus;
  archive = if lib.length archives == 1 then lib.head archives else "multiarch";
  unshipped = lib.filter (gpu: !isShipped gpu) gpus;
}
