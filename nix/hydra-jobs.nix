# What a binary cache should build. Each part is a job, so that parts spread over machines.
{
  lib,
  system,
  buildable,
  rocmPackages_10,
}:
let
  inherit (rocmPackages_10) rocblas;
  jobs = lib.mapAttrs (_: package: { ${system} = package; });
in
jobs (buildable rocmPackages_10 // { rocblas-host = rocblas.host; })
// {
  rocblas-shards = jobs rocblas.tensileShards;
}
