# What a binary cache should build. Each part is a job, so that parts spread over machines.
{
  lib,
  system,
  buildable,
  rocmPackages_10,
  programs,
  programsByGpu,
}:
let
  inherit (rocmPackages_10) hipblaslt rocblas;
  jobs = lib.mapAttrs (_: package: { ${system} = package; });
  jobsOf =
    scope: jobs (buildable scope) // { composable_kernel-parts = jobs scope.composable_kernel.parts; };
  emulatedTests =
    gpu: names: jobs (lib.genAttrs names (name: programsByGpu.${gpu}.${name}.tests.emulated));
  everywhere = [
    "llama-cpp"
    "pytorch"
    "selftest"
  ];
  table = import ./lib/gpu-table.nix;
  hasTorch =
    gpu:
    lib.elem gpu table.pytorchOrgTargets || lib.elem (table.relativeOf gpu) table.pytorchOrgTargets;
in
jobsOf rocmPackages_10
// jobs programs
// jobs {
  hipblaslt-host = hipblaslt.host;
  rocblas-host = rocblas.host;
}
// {
  hipblaslt-shards = jobs hipblaslt.tensileShards;
  rocblas-shards = jobs rocblas.tensileShards;
  gfx1151 = jobsOf rocmPackages_10.gfx1151;
  # The programs on AMD's binaries.
  prebuilt = lib.genAttrs table.shippedGpus (
    gpu:
    jobs (
      lib.getAttrs (
        [
          "llama-cpp"
          "ollama"
          "selftest"
          "stable-diffusion-cpp"
          "whisper-cpp"
        ]
        ++ lib.optional (gpu == "gfx1151") "kyojin"
        ++ lib.optional (hasTorch gpu) "pytorch"
      ) programsByGpu.${gpu}
    )
  );
  # For the GPUs that AMD's emulator is known to have. Only gfx1151 has a source scope here.
  emulated =
    lib.genAttrs [ "gfx942" "gfx950" "gfx1100" "gfx1201" ] (gpu: emulatedTests gpu everywhere)
    // {
      gfx1151 = emulatedTests "gfx1151" (everywhere ++ [ "selftest-from-source" ]);
    };
}
