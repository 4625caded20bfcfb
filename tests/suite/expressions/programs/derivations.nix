{ lib, flake }:
let
  ours = flake.legacyPackages.x86_64-linux.gfx1151;
  jobs = lib.mapAttrs' (
    name: job: lib.nameValuePair "job ${name}" job.x86_64-linux
  ) flake.hydraJobs.emulated.gfx1151;
in
lib.mapAttrs (_: package: package.drvPath) (
  jobs
  // {
    inherit (ours)
      llama-cpp
      pytorch
      selftest
      selftest-from-source
      ;
    "pytorch.selftest" = ours.pytorch.selftest;
  }
)
