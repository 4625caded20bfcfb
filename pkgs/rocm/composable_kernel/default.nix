# composable_kernel, built in the parts that plan.json has for its GPUs.
# `override` takes every argument of composable_kernel_base, and `overrideAttrs` changes that base.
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
  configuredBase = composable_kernel_base.override (
    removeAttrs arguments [
      "callPackage"
      "composable_kernel_base"
      "lib"
      "memoryMiB"
      "plans"
    ]
  );

  # Format 1 has one time and one memory for every GPU, and none for the host.
  costs =
    if plans.format == 1 then
      lib.mapAttrs (_: cost: [ 0 ] ++ cost ++ cost) plans.costs
    else
      plans.costs;

  # `ck plan` makes the same choice.
  planFor =
    { instanceTargets, miOpenReqLibsOnly, ... }:
    let
      gpus = toString (lib.sort lib.lessThan instanceTargets);
      build = if miOpenReqLibsOnly then "default" else "full";
      # In order of GPU count. A list that no scope has takes the next larger plan.
      candidates = lib.filter (plan: plan.build == build) plans.plans;
      largest = lib.last candidates;
      gpuCount = lib.min (lib.length instanceTargets) largest.gpu_count;
      nearest = lib.findFirst (plan: plan.gpu_count >= gpuCount) largest candidates;
    in
    {
      inherit (lib.findFirst (plan: lib.elem gpus plan.for) nearest candidates) parts shares;
      inherit costs;
      gpus = instanceTargets;
    };

  assemble =
    base:
    let
      assembly = callPackage ../../../nix/build-support/parts { } {
        inherit base memoryMiB;
        plan = planFor base;
      };
    in
    assembly
    // {
      # The final build compiles nothing, so a change to it alone would not reach any object.
      overrideAttrs = change: assemble (base.overrideAttrs change);
      inherit assembly;
      passthru = assembly.passthru // {
        inherit assembly;
      };
    };
in
assert lib.assertMsg (
  plans.format <= 2
) "composable_kernel's plan has format ${toString plans.format}; run `rocm-scope generate`.";
assemble configuredBase
