{
  lib,
  stdenv,
  stdenvNoCC,
  mkGpuPackage,
  callPackage,
  runCommand,
  symlinkJoin,
  writeText,
  sources,
  pkg-config,
  python3,
  bzip2,
  frugally-deep,
  nlohmann_json,
  sqlite,
  zstd,
  clr,
  composable_kernel,
  half,
  hipblas,
  hipblas-common,
  hipblaslt,
  rocblas,
  rocm-runtime,
  rocrand,
  roctracer,
  gpuTargets ? null,
  buildDocs ? false,
  buildTests ? false,
  withComposableKernel ? composable_kernel.supportsTargetArches,
  withHipBlasLt ? hipblaslt.supportsTargetArches,
}:
let
  # Precompiled kernels. Each is an output of its own, since together they are too large for one.
  database = gpu: runCommand "miopen-${gpu}.kdb" { } ''bzcat ${sources."miopen-kdb-${gpu}"} >"$out"'';

  # A derivation of its own, so that it fails while composable_kernel's parts have hours to go.
  familiesCheck =
    { src, sourceRoot, ... }:
    stdenvNoCC.mkDerivation {
      name = "miopen-finds-its-families";
      inherit src sourceRoot;
      dontBuild = true;
      installPhase = ''
        # shellcheck source=/dev/null
        source ${./instances.sh}
        requireFamilies . ${toString composable_kernel.skippedFamilies or [ ]}
        touch "$out"
      '';
    };
  pluginGpus = lib.intersectLists (composable_kernel.servedGpus or [ ]) (
    (import ../../../nix/lib/gpu-table.nix).supportedBy.miopen-ck-plugin [ ]
  );

  # Kernels that are compiled at run time include headers of both packages.
  runTimeRoot = symlinkJoin {
    name = "miopen-rocm-path";
    paths = [
      clr
      rocrand
    ];
  };
in
mkGpuPackage.override { inherit clr; } stdenv.mkDerivation (finalAttrs: {
  pname = "miopen";
  inherit gpuTargets;
  gpuVariables = [
    "AMDGPU_TARGETS"
    "GPU_ARCHS"
    "GPU_TARGETS"
  ];
  # The manual needs the network, and the tests a GPU.
  unsupportedOptions = { inherit buildDocs buildTests; };

  edits = [
    {
      # Every warning is on, and each new clang has more.
      file = "cmake/EnableCompilerWarnings.cmake";
      from = "-Werror";
      to = "-Wno-error";
    }
    {
      # Without the variable, those kernels would get no headers at all.
      file = "src/comgr.cpp";
      from = "auto rocm_path = env::value(ROCM_PATH);";
      to = ''auto rocm_path = env::value(ROCM_PATH).empty() ? "${runTimeRoot}" : env::value(ROCM_PATH);'';
    }
  ];
  scripts = [
    "fin"
    "install_deps.cmake"
    "test"
    "utils"
  ];
  # Later definitions win. The kernel databases in git are only pointers.
  postPatch = ''
    printf '%s\n' "" 'macro(enable_clang_tidy)' 'endmacro()' 'function(clang_tidy_check)' 'endfunction()' >>cmake/ClangTidy.cmake
    rm -f src/kernels/*.kdb.bz2
  '';

  nativeBuildInputs = [
    pkg-config
    python3
  ];
  buildInputs = [
    bzip2
    frugally-deep
    half
    hipblas
    hipblas-common
    nlohmann_json
    rocblas
    rocrand
    roctracer
    sqlite
    zstd
  ]
  ++ lib.optional withComposableKernel composable_kernel
  ++ lib.optional withHipBlasLt hipblaslt;
  includes = [
    hipblas
    hipblas-common
    nlohmann_json
    rocrand
    roctracer
    sqlite
  ];

  env = {
    LD_LIBRARY_PATH = lib.makeLibraryPath [ rocm-runtime ];
    ROCM_PATH = clr;
  };
  cmakeOptions = {
    # Given none, it picks a toolchain of its own and downloads its dependencies.
    CMAKE_TOOLCHAIN_FILE = writeText "no-toolchain.cmake" "";
    MIOPEN_STANDALONE_BUILD = false;
    # It does not compile with clang 24.
    MIOPEN_USE_HIPCONV = false;
    BUILD_TESTING = false;
    MIOPEN_BACKEND = "HIP";
    MIOPEN_USE_COMGR = true;
    MIOPEN_USE_COMPOSABLEKERNEL = withComposableKernel;
    MIOPEN_USE_HIPBLASLT = withHipBlasLt;
    MIOPEN_USE_HIPRTC = true;
    MIOPEN_USE_MLIR = false;
    MIOPEN_USE_ROCBLAS = true;
    UNZIPPER = "${lib.getBin bzip2}/bin/bzcat";
  };

  familiesCheck = lib.optional withComposableKernel (familiesCheck finalAttrs);
  postConfigure = lib.optionalString withComposableKernel ''
    # shellcheck source=/dev/null
    source ${./instances.sh}
    requirePlugins .. ${toString (lib.intersectLists pluginGpus finalAttrs.passthru.gpuTargets)}
  '';
  preFixup = lib.optionalString withComposableKernel ''
    # shellcheck source=/dev/null
    source ${./instances.sh}
    requireInstances "$out"
  '';

  postInstall = ''
    rm -f "$out/libexec/miopen/install_precompiled_kernels.sh"
    mkdir -p "$out/share/miopen/db"
  ''
  + lib.concatMapStrings (gpu: ''
    ln -sf ${database gpu} "$out/share/miopen/db/${gpu}.kdb"
  '') (lib.filter (gpu: sources ? "miopen-kdb-${gpu}") finalAttrs.passthru.gpuTargets);

  requiredSystemFeatures = [ "big-parallel" ];
  passthru.tests.can-load-models = callPackage ./can-load-models.nix {
    miopen = finalAttrs.finalPackage;
  };
  meta.description = "Primitives for deep learning on AMD GPUs";
})
