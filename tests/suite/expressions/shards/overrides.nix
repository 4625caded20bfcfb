{ lib, rocm }:
with (rocm.rocblas.override { buildBenchmarks = true; }).override { gpuTargets = [ "gfx12" ]; };
{
  inherit outputs gpuTargets amdgpu_targets;
  shards = lib.attrNames tensileShards;
  flags = lib.filter (
    flag: lib.hasPrefix "-DGPU_TARGETS" flag || lib.hasInfix "CLIENTS_TESTS" flag
  ) host.cmakeFlags;
}
