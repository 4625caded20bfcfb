# What a binary cache should build. Each part is a job, so that parts spread over machines.
{
  lib,
  system,
  buildable,
  rocmPackages_10,
  programs,
}:
let
  inherit (rocmPackages_10) rocblas;
  jobs = lib.mapAttrs (_: package: { ${system} = package; });
  jobsOf =
    scope: jobs (buildable scope) // { composable_kernel-parts = jobs scope.composable_kernel.parts; };
in
jobsOf rocmPackages_10
// jobs (programs // { rocblas-host = rocblas.host; })
// {
  rocblas-shards = jobs rocblas.tensileShards;
  gfx1151 = jobsOf rocmPackages_10.gfx1151;
}
