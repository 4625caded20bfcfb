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
  inherit (rocmPackages_10) rocblas;
  jobs = lib.mapAttrs (_: package: { ${system} = package; });
  jobsOf =
    scope: jobs (buildable scope) // { composable_kernel-parts = jobs scope.composable_kernel.parts; };
  emulatedTests =
    gpu: names: jobs (lib.genAttrs names (name: programsByGpu.${gpu}.${name}.tests.emulated));
  everywhere = [
    "llama-cpp"
    "selftest"
  ];
in
jobsOf rocmPackages_10
// jobs (programs // { rocblas-host = rocblas.host; })
// {
  rocblas-shards = jobs rocblas.tensileShards;
  gfx1151 = jobsOf rocmPackages_10.gfx1151;
  # The programs on AMD's binaries.
  prebuilt = lib.genAttrs (import ./lib/gpu-table.nix).shippedGpus (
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
        ++ lib.optionals (gpu == "gfx1151") [
          "kyojin"
          "pytorch"
        ]
      ) programsByGpu.${gpu}
    )
  );
  # For the GPUs that AMD's emulator is known to have. Only gfx1151 has a source scope here, and pins of PyTorch.
  emulated =
    lib.genAttrs [ "gfx942" "gfx950" "gfx1100" "gfx1201" ] (gpu: emulatedTests gpu everywhere)
    // {
      gfx1151 = emulatedTests "gfx1151" (
        everywhere
        ++ [
          "pytorch"
          "selftest-from-source"
        ]
      );
    };
}
