# For each list of GPUs, each part's memory and whether it needs a large builder.
{
  lib,
  rocm,
  lists,
  options,
}:
let
  scopeFor = list: if list == "" then rocm else rocm.forGpuTargets (lib.splitString "," list);
  limitsOf = part: [
    (lib.toInt (lib.head (builtins.match ".*--memory-mib ([0-9]+).*" part.buildPhase)))
    (part.requiredSystemFeatures != [ ])
  ];
in
map (
  list: lib.mapAttrs (_: limitsOf) ((scopeFor list).composable_kernel.override options).parts
) lists
