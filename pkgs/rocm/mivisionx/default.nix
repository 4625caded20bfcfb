# No source for ROCm 10 is known, so its pin is empty, and building it names the command that fills it.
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

mkGpuPackage stdenv.mkDerivation {
  pname = "mivisionx";
  inherit gpuTargets;
  # The documentation's theme needs the network, and rpp has no OpenCL backend.
  unsupportedOptions = { inherit buildDocs useOpenCL; };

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
  ++ lib.optionals (!useCPU) (
    [
      migraphx
      rocblas
    ]
    ++ lib.optional miopen.supportsTargetArches miopen
  );
  cmakeOptions = {
    AMDRPP_PATH = rpp;
    BACKEND = if useCPU then "CPU" else "HIP";
  };

  meta.description = "OpenVX, and other libraries for computer vision";
}
