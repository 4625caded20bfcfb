{
  stdenv,
  mkGpuPackage,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocrand";
  inherit gpuTargets;

  meta.description = "Random numbers on AMD GPUs";
}
