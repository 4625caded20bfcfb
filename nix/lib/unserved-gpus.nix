# Those of `gpus` for which a scope's libraries have no kernels.
lib: rocmPackages: gpus:
let
  inherit (rocmPackages) clr;
  table = import ./gpu-table.nix;
  served =
    if rocmPackages ? sdk then
      # An archive has kernels for its whole family.
      clr.gpuTargets
    else
      clr.localGpuTargets or (clr.gpuTargets ++ lib.remove null (map table.genericOf clr.gpuTargets));
in
{
  inherit served;
  lacking = lib.subtractLists served (clr.normalizeGpuTargets gpus);
}
