# rocBLAS for several GPUs is a host build, one Tensile shard for each GPU, and their join.
# `override` takes every argument of rocblas_base, and `overrideAttrs` changes that base.
{
  lib,
  callPackage,
  allGpuTargets,
  rocblas_base,
  ...
}@arguments:
let
  forBase = removeAttrs arguments [
    "allGpuTargets"
    "callPackage"
    "lib"
    "rocblas_base"
  ];
  # The clients take longer to build than the library, and no dependent needs them.
  clientsOff = removeAttrs {
    buildBenchmarks = false;
    buildTests = false;
  } (lib.attrNames forBase);

  assemble =
    base: passthru:
    let
      # Only then does each GPU have files of its own, which are loaded by name.
      canShard = base.buildTensile && base.tensileSepArch && base.tensileLazyLib;
      shards = lib.genAttrs (allGpuTargets ++ base.gpuTargets) (
        callPackage ./shard.nix { inherit base; }
      );
      parts = passthru // {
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
        passthru =
          old.passthru
          // passthru
          // {
            inherit base;
            tensileShards = { };
          };
      });

  fromBase =
    base:
    let
      lean = base.override clientsOff;
      # The outputs that `lean` lacks come from a second build, on the same shards.
      clients = lib.getAttrs (lib.subtractLists lean.outputs base.outputs) (assemble base { });
      assembly = assemble lean clients;
    in
    assembly
    // {
      inherit assembly;
      overrideAttrs = change: fromBase (base.overrideAttrs change);
    };
in
fromBase (rocblas_base.override forBase)
