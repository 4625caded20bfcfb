{
  stdenv,
  mkGpuPackage,
  python3,
  sqlite,
  hiprand,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocfft";
  inherit gpuTargets;

  nativeBuildInputs = [ python3 ];
  buildInputs = [
    hiprand
    sqlite
  ];
  cmakeOptions = {
    # It would be downloaded.
    SQLITE_USE_SYSTEM_PACKAGE = true;
    BUILD_CLIENTS = false;
    BUILD_SHARED_LIBS = true;
    HIP_PLATFORM = "amd";
    ROCFFT_KERNEL_CACHE_ENABLE = true;
    USE_HIPRAND = true;
  };

  requiredSystemFeatures = [ "big-parallel" ];
  # Its kernels are compiled for hours without a word.
  meta.maxSilent = 6 * 3600;
  meta.description = "Fast Fourier transforms on AMD GPUs";
}
