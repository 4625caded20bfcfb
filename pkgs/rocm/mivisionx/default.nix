# No source for ROCm 10 is known, so its pin is empty, and it throws with the command that pins it.
{
  lib,
  stdenv,
  mkGpuPackage,
  pkg-config,
  python3,
  boost,
  ffmpeg,
  lmdb,
  opencv,
  protobuf,
  rapidjson,
  half,
  migraphx,
  miopen,
  openmp,
  rocblas,
  rpp,
  gpuTargets ? null,
  useCPU ? false,
  useOpenCL ? false,
  buildDocs ? false,
}:
let
  withMiopen = !useCPU && miopen.supportsTargetArches;
in
mkGpuPackage stdenv.mkDerivation {
  pname = "mivisionx";
  inherit gpuTargets;
  # The documentation's theme needs the network, and rpp has no OpenCL backend.
  unsupportedOptions = { inherit buildDocs useOpenCL; };

  edits = lib.optional withMiopen {
    # If it cannot read this header, it leaves its neural networks out.
    file = "amd_openvx_extensions/CMakeLists.txt";
    from = "\${ROCM_PATH}/include/miopen/config.h";
    to = "${miopen}/include/miopen/config.h";
  };

  nativeBuildInputs = [ pkg-config ];
  buildInputs = [
    boost
    ffmpeg
    half
    lmdb
    opencv
    openmp
    protobuf
    python3.pkgs.numpy
    python3.pkgs.pybind11
    rapidjson
    rpp
  ]
  ++ lib.optionals (!useCPU) [
    migraphx
    rocblas
  ]
  ++ lib.optional withMiopen miopen;
  cmakeOptions = {
    AMDRPP_PATH = rpp;
    BACKEND = if useCPU then "CPU" else "HIP";
    # It needs the targets of HIP's package, and would find clr's FindHIP.cmake in its place.
    CMAKE_MODULE_PATH = "";
  };

  meta.description = "OpenVX, and other libraries for computer vision";
}
