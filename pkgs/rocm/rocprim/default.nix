{
  stdenv,
  mkGpuPackage,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocprim";
  inherit gpuTargets;

  meta.description = "Parallel primitives for GPU kernels, as headers";
}
