# composable_kernel, built in the parts that plan.json has for its GPUs.
# `override` takes every argument of composable_kernel_base.
{
  lib,
  callPackage,
  composable_kernel_base,
  # In place of the memory that the plan gives each part.
  memoryMiB ? null,
  # What `rocm-scope generate` wrote.
  plans ? lib.importJSON ./plan.json,
  ...
}@arguments:
let
  base = composable_kernel_base.override (
    removeAttrs arguments [
      "callPackage"
      "composable_kernel_base"
      "lib"
      "memoryMiB"
      "plans"
    ]
  );
  gpuCount = lib.length base.instanceTargets;
  gpus = toString (lib.sort lib.lessThan base.instanceTargets);

  # In order of GPU count. A list that no scope has takes the next larger plan.
  candidates = lib.filter (
    plan: plan.build == (if base.miOpenReqLibsOnly then "default" else "full")
  ) plans.plans;
  largest = lib.last candidates;
  nearest = lib.findFirst (
    plan: plan.gpu_count >= lib.min gpuCount largest.gpu_count
  ) largest candidates;
  chosen = lib.findFirst (plan: lib.elem gpus plan.for) nearest candidates;
in
assert lib.assertMsg (
  plans.format == 1
) "composable_kernel's plan has format ${toString plans.format}; run `rocm-scope generate`.";
callPackage ../../../nix/parts { } {
  inherit base memoryMiB;
  gpuCount = lib.max gpuCount 1;
  plan = {
    inherit (chosen) parts shares;
    inherit (plans) costs;
  };
}
