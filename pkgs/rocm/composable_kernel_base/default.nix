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
  # Only the instances that MIOpen links. Other kernels can still be instantiated from the headers.
  miOpenReqLibsOnly ? true,
  # Families of convolutions to build in spite of that.
  extraFamilies ? [ ],
  withDeprecatedKernels ? false,
  buildTests ? false,
  buildExamples ? false,
  gpuTargets ? clr.localGpuTargets or null,
}:
let
  # From scope.toml, so that the plan and the build agree.
  plans = lib.importJSON ../composable_kernel/plan.json;
  inherit (plans) general_targets instance_targets;
  table = import ../../../nix/lib/gpu-table.nix;
  targets = clr.normalizeGpuTargets (
    if gpuTargets == null || gpuTargets == [ ] then
      clr.localGpuTargets or general_targets
    else
      gpuTargets
  );
  hasListedPrefix = target: lib.any (prefix: lib.hasPrefix prefix target) instance_targets;
  supportedGpus =
    if instance_targets == [ ] then
      table.supportedBy.${if miOpenReqLibsOnly then "miopen-ck-plugin" else "composable_kernel"} targets
    else
      lib.filter hasListedPrefix targets;
  instanceTargets = lib.intersectLists supportedGpus targets;
  unusedFamilies = plans.unused_families or [ ];
  skippedFamilies =
    assert lib.asserts.assertEachOneOf "composable_kernel's extraFamilies" extraFamilies unusedFamilies;
    lib.optionals miOpenReqLibsOnly (lib.subtractLists extraFamilies unusedFamilies);
  # cmake insists on a GPU that it knows. Nothing is compiled for it.
  standInGpu = "gfx1030";
  hasGeneric = gpu: lib.elem (table.genericOf gpu) instanceTargets;
  coveredByGeneric = lib.filter hasGeneric (lib.subtractLists instanceTargets table.targets);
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
      # Upstream cannot leave out one family.
      file = instances;
      from = "if(ARGN)";
      to = ''if(ARGN AND NOT ARGV0 MATCHES "''${SKIPPED_INSTANCES}")'';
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
  hostOnlyOptions = {
    GPU_ARCHS = standInGpu;
    MIOPEN_REQ_LIBS_ONLY = true;
    SKIPPED_INSTANCES = ".";
  };
  cmakeOptions = {
    CMAKE_PROJECT_TOP_LEVEL_INCLUDES = "${./require-gpus.cmake}";
    # Unlike GPU_TARGETS, this takes unlike GPUs. Upstream decides which sources each one gets.
    GPU_ARCHS = if miOpenReqLibsOnly then instanceTargets else targets;
    MIOPEN_REQ_LIBS_ONLY = miOpenReqLibsOnly;
    # For MIOpen, upstream compiles the quantized kernels too, and puts them into no archive.
    SKIPPED_INSTANCES =
      if miOpenReqLibsOnly then
        lib.concatStringsSep "|" (skippedFamilies ++ [ "quantization" ])
      else
        "^$";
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

  postInstall = ''
    bash ${./share-archives.sh} "$out" ${
      toString (map (gpu: "${gpu}=${table.genericOf gpu}") coveredByGeneric)
    }
  '';

  requiredSystemFeatures = [ "big-parallel" ];
  passthru = {
    inherit instanceTargets miOpenReqLibsOnly skippedFamilies;
    # Those that have instances, be it through a generic target.
    servedGpus = instanceTargets ++ coveredByGeneric;
    gpuTargets = targets;
    composable_kernel_src = "${finalAttrs.src}/${sources.composable_kernel.pin.root}";
    anyGfx9Target = lib.any (lib.hasPrefix "gfx9") targets;
    # Of gfx9, exactly those with matrix instructions get instances.
    anyMfmaTarget = lib.any (lib.hasPrefix "gfx9") instanceTargets;
  };
  meta.description = "Templates for GPU kernels of machine learning, and their prebuilt instances";
})
