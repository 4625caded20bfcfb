{
  stdenv,
  mkGpuPackage,
  nlohmann_json,
  numactl,
  clr,
  gpuTargets ? null,
}:

mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "mscclpp";
  inherit gpuTargets;

  edits = [
    {
      # The list of GPUs is fixed, and has one that clang has dropped.
      file = "CMakeLists.txt";
      from = "gfx90a gfx941 gfx942";
      to = "\${GPU_TARGETS}";
    }
  ];

  buildInputs = [
    clr
    numactl
  ];
  env.ROCM_PATH = clr;
  cmakeOptions = {
    # It would be downloaded.
    FETCHCONTENT_SOURCE_DIR_JSON = nlohmann_json.src;
    MSCCLPP_BUILD_APPS_NCCL = true;
    MSCCLPP_BUILD_PYTHON_BINDINGS = false;
    MSCCLPP_BUILD_TESTS = false;
    MSCCLPP_BYPASS_GPU_CHECK = true;
    MSCCLPP_USE_ROCM = true;
  };

  meta.description = "Communication that GPU kernels drive";
}
