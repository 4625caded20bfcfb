{
  lib,
  stdenv,
  mkRocmPackage,
  python3,
  rocm-cmake,
  rocm-runtime,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocminfo";

  nativeBuildInputs = [ rocm-cmake ];
  # Python is the interpreter of rocm_agent_enumerator.
  buildInputs = [
    python3
    rocm-runtime
  ];

  cmakeOptions.ROCRTST_BLD_TYPE = "Release";

  meta = {
    description = "Lists a machine's GPUs as ROCm sees them";
    license = lib.licenses.ncsa;
    mainProgram = "rocminfo";
  };
}
