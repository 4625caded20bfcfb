# rocBLAS for several GPUs is a host build, one Tensile shard for each GPU, and their join.
# `override` takes every argument of rocblas_base.
{
  lib,
  callPackage,
  allGpuTargets,
  rocblas_base,
  ...
}@arguments:
let
  base = rocblas_base.override (
    removeAttrs arguments [
      "allGpuTargets"
      "callPackage"
      "lib"
      "rocblas_base"
    ]
  );
  # Only then does each GPU have files of its own, which are loaded by name.
  canShard = base.buildTensile && base.tensileSepArch && base.tensileLazyLib;

  shards = lib.genAttrs (allGpuTargets ++ base.gpuTargets) (
    callPackage ./shard.nix { inherit base; }
  );
  parts = {
    inherit base shards join;
    host = import ./host.nix base;
    tensileShards = lib.getAttrs base.gpuTargets shards;
  };
  join = callPackage ./join.nix { inherit base parts; };
in
if canShard && lib.length base.gpuTargets > 1 then
  join {
    inherit (parts) host;
    shards = parts.tensileShards;
  }
else
  base.overrideAttrs (old: {
    passthru = old.passthru // {
      inherit base;
      tensileShards = { };
    };
  })
