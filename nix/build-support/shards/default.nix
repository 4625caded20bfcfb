# A library for several GPUs as a host build, one shard of kernels for each GPU, and their join.
# docs/shards.md describes the result.
{ lib, callPackage }:

{
  # One ordinary build of the library.
  base,
  # The user's arguments for it.
  given,
  # Its arguments that turn on clients. They take longer to build than the library, and no dependent needs them.
  clientOptions,
  # From a base to whether it is cut up.
  isSharded,
  # The GPUs beside a base's own for which there is a shard.
  otherGpus,
  # From a base to its build without kernels.
  hostOf,
  # From a base and a GPU to the build of only those kernels.
  shardOf,
}:
let
  clientsOff = lib.genAttrs (lib.subtractLists (lib.attrNames given) clientOptions) (_: false);

  assemble =
    base: clients:
    let
      shards = lib.genAttrs (otherGpus ++ base.gpuTargets) (shardOf base);
      parts = clients // {
        inherit base shards join;
        host = hostOf base;
        tensileShards = lib.getAttrs base.gpuTargets shards;
      };
      join = callPackage ./join.nix { inherit base parts; };
    in
    if isSharded base then
      join {
        inherit (parts) host;
        shards = parts.tensileShards;
      }
    else
      base.overrideAttrs (old: {
        passthru =
          old.passthru
          // clients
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
fromBase (base.override given)
