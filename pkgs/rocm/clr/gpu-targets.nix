# The passthru from which packages and consumers learn which GPUs to build for.
{
  lib,
  allGpuTargets,
  gpuFamilies,
  localGpuTargets,
}:
let
  # Code that is built without `:xnack+` or `:xnack-` runs in both modes.
  processor = target: lib.head (lib.splitString ":" (lib.toLower target));
  expand = target: gpuFamilies.${processor target} or [ (processor target) ];
  # One spelling for each set of GPUs, so that equal sets give equal derivations.
  plainGpuTargets =
    targets:
    lib.throwIf (targets == [ ]) "The list of GPU targets is empty." (
      lib.sort lib.lessThan (lib.unique (lib.concatMap expand targets))
    );
  local = if localGpuTargets == null then null else inScopeOrder (plainGpuTargets localGpuTargets);
  inScopeOrder =
    targets: lib.intersectLists targets allGpuTargets ++ lib.subtractLists allGpuTargets targets;
in
{
  gpuTargets = allGpuTargets;
  normalizeGpuTargets = targets: inScopeOrder (plainGpuTargets targets);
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
