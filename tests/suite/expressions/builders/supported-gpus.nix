{ rocm }:
map
  (
    attrs:
    with rocm.mkGpuPackage rocm.stdenv.mkDerivation (
      {
        gpuTargets = [
          "gfx1030"
          "gfx1103"
        ];
      }
      // attrs
    ); [
      gpuTargets
      supportsTargetArches
      gpuTargetList
    ]
  )
  [
    { pname = "miopen"; }
    { pname = "hipblaslt"; }
    {
      pname = "other";
      pin = "rccl";
    }
    {
      pname = "rccl";
      supportedGpus = [ "gfx1103" ];
    }
    { pname = "hipsparselt"; }
    {
      pname = "hipsparselt";
      standInGpu = "gfx950";
    }
  ]
