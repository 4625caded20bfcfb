{
  stdenv,
  mkGpuPackage,
  rocrand,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hiprand";
  inherit gpuTargets;
  buildInputs = [ rocrand ];
  meta.description = "cuRAND's interface to rocRAND";
}
