{
  callPackage,
  clr,
  buildTensile ? true,
  buildTests ? true,
  buildBenchmarks ? true,
  tensileSepArch ? true,
  tensileLazyLib ? true,
  withHipBlasLt ? true,
  gpuTargets ? clr.localGpuTargets or clr.gpuTargets,
  # What one kernel-generating worker is assumed to need. It is not measured.
  workerMemoryMiB ? 2048,
}:
callPackage ./base.nix {
  inherit
    clr
    buildTensile
    buildTests
    buildBenchmarks
    tensileSepArch
    tensileLazyLib
    withHipBlasLt
    workerMemoryMiB
    ;
  gpuTargets = clr.normalizeGpuTargets gpuTargets;
}
