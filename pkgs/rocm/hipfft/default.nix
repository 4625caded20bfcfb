{
  stdenv,
  mkGpuPackage,
  clr,
  rocfft,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipfft";
  inherit gpuTargets;

  buildInputs = [ rocfft ];
  cmakeOptions = {
    CMAKE_C_COMPILER = "hipcc";
    CMAKE_CXX_COMPILER = "hipcc";
    HIP_PATH = clr;
  };

  meta.description = "cuFFT's interface to rocFFT";
}
