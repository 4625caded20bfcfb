{
  lib,
  stdenv,
  mkGpuPackage,
  rocprim,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipcub";
  inherit gpuTargets;
  propagatedBuildInputs = [ rocprim ];
  # It would be downloaded.
  cmakeOptions.ROCPRIM_FETCH_METHOD = "PACKAGE";
  meta = {
    description = "CUB's interface to rocPRIM";
    license = lib.licenses.bsd3;
  };
}
