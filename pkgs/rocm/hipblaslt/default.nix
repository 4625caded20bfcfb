# hipBLASLt for several GPUs is a host build, one shard for each GPU, and their join.
# `override` takes every argument of hipblaslt_base, and `overrideAttrs` changes that base.
{
  lib,
  callPackage,
  allGpuTargets,
  hipblaslt_base,
  ...
}@arguments:
let
  supported = (import ../../../nix/lib/gpu-table.nix).supportedBy.hipblaslt allGpuTargets;
in
callPackage ../../../nix/build-support/shards { } {
  base = hipblaslt_base;
  given = removeAttrs arguments [
    "allGpuTargets"
    "callPackage"
    "hipblaslt_base"
    "lib"
  ];
  clientOptions = [ "buildBenchmarks" ];
  # Also where it supports just one of the GPUs, since rocBLAS's host build then needs the host part.
  isSharded = base: base.supportsTargetArches && lib.length base.askedGpuTargets > 1;
  otherGpus = lib.intersectLists supported allGpuTargets;
  hostOf =
    base:
    (base.override { buildKernels = false; }).overrideAttrs (old: {
      pname = "${old.pname}-host";
      # A run path would end up inside compressed GPU code, where the join cannot replace it.
      env = old.env // {
        NIX_NO_SELF_RPATH = "1";
      };
    });
  shardOf = import ./shard.nix;
}
