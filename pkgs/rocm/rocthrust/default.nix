{
  lib,
  stdenv,
  mkGpuPackage,
  rocprim,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocthrust";
  inherit gpuTargets;
  propagatedBuildInputs = [ rocprim ];
  meta = {
    description = "Parallel algorithms in the style of Thrust";
    license = lib.licenses.asl20;
  };
}
