{
  lib,
  stdenv,
  cmake,
  rocm-sdk,
  gpus ? rocm-sdk.gpuTargets,
}:

stdenv.mkDerivation {
  name = "hello-hip";
  src = ./.;
  nativeBuildInputs = [
    cmake
    rocm-sdk
  ];
  cmakeFlags = [
    (lib.cmakeFeature "CMAKE_HIP_ARCHITECTURES" (lib.concatStringsSep ";" gpus))
  ];
}
