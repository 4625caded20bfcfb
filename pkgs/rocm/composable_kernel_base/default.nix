# One ordinary build of composable_kernel. `composable_kernel` cuts its parts from it.
{
  lib,
  stdenv,
  mkGpuPackage,
  mkRocmPackage,
  sources,
  gitMinimal,
  python3,
  zstd,
  clr,
  rocm-cmake,
  # Only the convolutions. Other kernels can still be instantiated from the headers.
  miOpenReqLibsOnly ? true,
  withDeprecatedKernels ? false,
  buildTests ? false,
  buildExamples ? false,
  gpuTargets ? clr.localGpuTargets or null,
}:
let
  # From scope.toml, so that the plan and the build agree.
  inherit (lib.importJSON ../composable_kernel/plan.json) general_targets instance_targets;
  targets = clr.normalizeGpuTargets (
    if gpuTargets == null || gpuTargets == [ ] then
      clr.localGpuTargets or general_targets
    else
      gpuTargets
  );
  hasListedPrefix = target: lib.any (prefix: lib.hasPrefix prefix target) instance_targets;
  supportedGpus =
    if instance_targets == [ ] then
      (import ../../../nix/lib/gpu-table.nix).supportedBy.composable_kernel targets
    else
      lib.filter hasListedPrefix targets;
  instanceTargets = lib.intersectLists supportedGpus targets;
  # It gets no instances, so only the headers and the host code are built.
  standInGpu = "gfx1030";
  instances = "library/src/tensor_operation_instance/gpu/CMakeLists.txt";
in
mkGpuPackage.override { inherit mkRocmPackage clr rocm-cmake; } stdenv.mkDerivation (finalAttrs: {
  pname = "composable_kernel";
  gpuTargets = targets;
  inherit supportedGpus standInGpu;
  # Upstream leaves both out of any build with GPU_ARCHS.
  unsupportedOptions = { inherit buildExamples buildTests; };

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
  ++ lib.optional (!withDeprecatedKernels) {
    file = "include/ck/ck.hpp";
    from = "CK_BUILD_DEPRECATED 1";
    to = "CK_BUILD_DEPRECATED 0";
  }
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
    gitMinimal
    python3
  ];
  buildInputs = [
    clr
    zstd
  ];

  env.ROCM_PATH = clr;
  # Its libraries are static, so a run path would only end up inside their GPU code.
  env.NIX_NO_SELF_RPATH = "1";
  # For require-gpus.cmake.
  gpuVariables = [ "REQUIRED_GPU_TARGETS" ];
  hostOnlyOptions.GPU_ARCHS = standInGpu;
  cmakeOptions = {
    CMAKE_PROJECT_TOP_LEVEL_INCLUDES = "${./require-gpus.cmake}";
    # Unlike GPU_TARGETS, this takes unlike GPUs. Upstream decides which sources each one gets.
    GPU_ARCHS = targets;
    MIOPEN_REQ_LIBS_ONLY = miOpenReqLibsOnly;
    BUILD_MHA_LIB = true;
    DISABLE_DL_KERNELS = true;
    DISABLE_DPP_KERNELS = true;
    # Those kernels are huge and slow on gfx908 and gfx90a.
    CK_USE_FP8_ON_UNSUPPORTED_ARCH = false;
    CK_TIME_KERNEL = false;
    BUILD_DEV = false;
    ENABLE_CLANG_CPP_CHECKS = false;
    CMAKE_POLICY_DEFAULT_CMP0069 = "NEW";
  };

  requiredSystemFeatures = [ "big-parallel" ];
  passthru = {
    inherit instanceTargets miOpenReqLibsOnly;
    gpuTargets = targets;
    composable_kernel_src = "${finalAttrs.src}/${sources.composable_kernel.pin.root}";
    anyGfx9Target = lib.any (lib.hasPrefix "gfx9") targets;
    # Of gfx9, exactly those with matrix instructions get instances.
    anyMfmaTarget = lib.any (lib.hasPrefix "gfx9") instanceTargets;
  };
  meta.description = "Templates for GPU kernels of machine learning, and their prebuilt instances";
})
