# One ordinary build of composable_kernel. `composable_kernel` cuts its parts from it.
{
  lib,
  stdenv,
  mkRocmPackage,
  sources,
  gitMinimal,
  python3,
  zstd,
  clr,
  rocm-cmake,
  # Only the convolutions. Other kernels can still be instantiated from the headers.
  miOpenReqLibsOnly ? true,
  gpuTargets ? clr.localGpuTargets or null,
}:
let
  # From scope.toml, so that the plan and the build agree.
  inherit (lib.importJSON ../composable_kernel/plan.json) general_targets instance_targets;
  targets = if gpuTargets == null then general_targets else clr.normalizeGpuTargets gpuTargets;
  hasListedPrefix = target: lib.any (prefix: lib.hasPrefix prefix target) instance_targets;
  supportedGpus =
    if instance_targets == [ ] then
      (import ../../../nix/gpu-table.nix).supportedBy.composable_kernel targets
    else
      lib.filter hasListedPrefix targets;
  instanceTargets = lib.intersectLists supportedGpus targets;
  supportsTargetArches = instanceTargets != [ ];
  instances = "library/src/tensor_operation_instance/gpu/CMakeLists.txt";
in
mkRocmPackage stdenv.mkDerivation {
  pname = "composable_kernel${clr.gpuArchSuffix}";
  pin = "composable_kernel";

  edits = [
    {
      # It takes as long as the library, and needs a GPU to be of use.
      file = "CMakeLists.txt";
      from = "add_subdirectory(profiler)";
      to = "";
    }
    {
      file = "cmake/EnableCompilerWarnings.cmake";
      from = "-Werror";
      to = "";
    }
    {
      file = "include/ck/ck.hpp";
      from = "CK_BUILD_DEPRECATED 1";
      to = "CK_BUILD_DEPRECATED 0";
    }
    {
      # A source that suits none of the GPUs must still define its symbols.
      file = instances;
      from = "set(offload_targets)";
      to = ''
        if(NOT INST_TARGETS)
          set(INST_TARGETS gfx90a)
        endif()
        set(offload_targets)'';
    }
  ]
  # Each call adds a target for every source, and thousands make configuring slow.
  ++
    map
      (file: {
        inherit file;
        from = "clang_tidy_check(";
        to = "# clang_tidy_check(";
      })
      [
        instances
        "library/src/utility/CMakeLists.txt"
      ];

  # No ninja: the parts ask cmake's Makefiles for generated sources.
  nativeBuildInputs = [
    clr
    gitMinimal
    python3
    rocm-cmake
  ];
  buildInputs = [
    clr
    zstd
  ];

  env.ROCM_PATH = clr;
  cmakeOptions = {
    # Unlike GPU_TARGETS, this takes unlike GPUs, and turns tests and examples off.
    # gfx1030 gets no instances, so it stands in where only the headers and the host code are built.
    GPU_ARCHS = if supportsTargetArches then targets else [ "gfx1030" ];
    MIOPEN_REQ_LIBS_ONLY = miOpenReqLibsOnly;
    BUILD_MHA_LIB = true;
    DISABLE_DL_KERNELS = true;
    DISABLE_DPP_KERNELS = true;
    # Those kernels are huge and slow on gfx908 and gfx90a.
    CK_USE_FP8_ON_UNSUPPORTED_ARCH = false;
    CK_TIME_KERNEL = false;
    BUILD_DEV = false;
    ENABLE_CLANG_CPP_CHECKS = false;

    ROCM_PATH = clr;
    CMAKE_HIP_COMPILER_ROCM_ROOT = clr;
    CMAKE_MODULE_PATH = "${clr}/lib/cmake/hip";
    CMAKE_POLICY_DEFAULT_CMP0069 = "NEW";
  };

  requiredSystemFeatures = [ "big-parallel" ];
  passthru = {
    inherit instanceTargets miOpenReqLibsOnly supportsTargetArches;
    gpuTargets = targets;
    composable_kernel_src = sources.composable_kernel;
    anyGfx9Target = lib.any (lib.hasPrefix "gfx9") targets;
    anyMfmaTarget =
      lib.intersectLists targets [
        "gfx908"
        "gfx90a"
        "gfx942"
        "gfx950"
      ] != [ ];
  };
  meta.description = "Templates for GPU kernels of machine learning, and their prebuilt instances";
}
