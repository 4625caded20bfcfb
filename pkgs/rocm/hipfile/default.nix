{
  stdenv,
  mkGpuPackage,
  util-linux,
  clr,
  rocm-core,
  rocm-runtime,
  rocprofiler-register,
  gpuTargets ? null,
}:

mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "hipfile";
  inherit gpuTargets;
  gpuVariables = [ "CMAKE_HIP_ARCHITECTURES" ];

  buildInputs = [
    clr
    rocm-runtime
    rocprofiler-register
    util-linux
  ];
  includes = [ util-linux ];
  cmakeOptions = {
    inherit (rocm-core) ROCM_VERSION;
    AIS_INSTALL_EXAMPLES = false;
    BUILD_TESTING = false;
  };

  meta.description = "Reads and writes files from GPU memory";
}
