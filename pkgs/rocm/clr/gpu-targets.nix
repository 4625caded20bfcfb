# The passthru from which packages and consumers learn which GPUs to build for.
{
  lib,
  allGpuTargets,
  gpuFamilies,
  localGpuTargets,
}:
let
  normalizeGpuTargets = import ../../../nix/lib/gpu-names.nix {
    inherit lib allGpuTargets gpuFamilies;
  };
  local = if localGpuTargets == null then null else normalizeGpuTargets localGpuTargets;
in
{
  gpuTargets = allGpuTargets;
  inherit normalizeGpuTargets;
  gpuArchSuffix = lib.optionalString (local != null) "-${lib.concatStringsSep "-" local}";
  # An empty `supported` means that any GPU will do.
  selectGpuTargets =
    {
      supported ? [ ],
    }:
    if local == null then
      supported
    else if supported == [ ] then
      local
    else
      lib.intersectLists supported local;
}
# Absent and not null in the general scope: readers write `clr.localGpuTargets or clr.gpuTargets`.
// lib.optionalAttrs (localGpuTargets != null) { localGpuTargets = local; }
