{
  lib,
  stdenv,
  mkGpuPackage,
  callPackage,
  runCommand,
  symlinkJoin,
  writeText,
  sources,
  pkg-config,
  python3,
  boost179,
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
  rocmlir-triton,
  rocrand,
  roctracer,
  gpuTargets ? null,
  withComposableKernel ? composable_kernel.supportsTargetArches,
  withHipBlasLt ? hipblaslt.supportsTargetArches,
}:
let
  # Precompiled kernels. Each is an output of its own, since together they are too large for one.
  database = gpu: runCommand "miopen-${gpu}.kdb" { } ''bzcat ${sources."miopen-kdb-${gpu}"} >"$out"'';
in
mkGpuPackage stdenv.mkDerivation (finalAttrs: {
  pname = "miopen";
  inherit gpuTargets;
  supportedGpus = [
    "gfx900"
    "gfx906"
    "gfx908"
    "gfx90a"
    "gfx942"
    "gfx950"
    "gfx1030"
    "gfx1031"
    "gfx1100"
    "gfx1101"
    "gfx1102"
    "gfx1150"
    "gfx1151"
    "gfx1200"
    "gfx1201"
  ];
  gpuVariables = [
    "AMDGPU_TARGETS"
    "GPU_ARCHS"
    "GPU_TARGETS"
  ];

  edits = [
    {
      file = "cmake/EnableCompilerWarnings.cmake";
      from = "-Werror";
      to = "";
    }
    {
      # Kernels that are compiled at run time include headers of both packages.
      file = "src/comgr.cpp";
      from = ''"/opt/rocm"'';
      to = ''"${
        symlinkJoin {
          name = "miopen-rocm-path";
          paths = [
            clr
            rocrand
          ];
        }
      }"'';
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
    (boost179.override { enableStatic = true; })
    bzip2
    frugally-deep
    half
    hipblas
    hipblas-common
    nlohmann_json
    rocblas
    rocmlir-triton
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

  env.LD_LIBRARY_PATH = lib.makeLibraryPath [ rocm-runtime ];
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
    MIOPEN_USE_ROCBLAS = true;
    UNZIPPER = "${lib.getBin bzip2}/bin/bzcat";
  };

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
