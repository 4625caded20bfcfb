# rocBLAS for several GPUs is a host build, one Tensile shard for each GPU, and their join.
# `override` takes every argument of rocblas_base, and `overrideAttrs` changes that base.
{
  lib,
  callPackage,
  allGpuTargets,
  rocblas_base,
  ...
}@arguments:

callPackage ../../../nix/build-support/shards { } {
  base = rocblas_base;
  given = removeAttrs arguments [
    "allGpuTargets"
    "callPackage"
    "lib"
    "rocblas_base"
  ];
  clientOptions = [
    "buildBenchmarks"
    "buildTests"
  ];
  # Only with these options does each GPU have files of its own, which are loaded by name.
  isSharded =
    base:
    base.buildTensile && base.tensileSepArch && base.tensileLazyLib && lib.length base.gpuTargets > 1;
  otherGpus = allGpuTargets;
  hostOf = import ./host.nix lib;
  shardOf = import ./shard.nix;
}
