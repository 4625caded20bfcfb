{
  stdenv,
  mkGpuPackage,
  openmp,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocwmma";
  inherit gpuTargets;
  supportedGpus = [
    "gfx908"
    "gfx90a"
    "gfx942"
    "gfx950"
    "gfx1100"
    "gfx1101"
    "gfx1102"
    "gfx1150"
    "gfx1151"
    "gfx1200"
    "gfx1201"
  ];

  buildInputs = [ openmp ];
  cmakeOptions = {
    ROCWMMA_BUILD_SAMPLES = false;
    ROCWMMA_BUILD_TESTS = false;
  };

  meta.description = "Headers for the GPUs' matrix instructions";
}
