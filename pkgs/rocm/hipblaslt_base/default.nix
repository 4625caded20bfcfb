# One ordinary build of hipBLASLt. `hipblaslt` cuts its host build and its shards from it.
{
  lib,
  stdenv,
  mkGpuPackage,
  mkRocmPackage,
  writeTextDir,
  gfortran,
  gitMinimal,
  ninja,
  pkg-config,
  python3,
  amd-blis,
  boost,
  gtest,
  lapack-reference,
  libffi,
  libxml2,
  msgpack-cxx,
  ncurses,
  zlib,
  zstd,
  amdsmi,
  clr,
  hipblas-common,
  llvm,
  openmp,
  rocm-cmake,
  gpuTargets ? clr.localGpuTargets or clr.gpuTargets,
  buildHost ? true,
  buildKernels ? true,
  buildBenchmarks ? true,
  buildSamples ? false,
  buildTests ? false,
  # What one kernel-generating worker is assumed to need. It is not measured.
  workerMemoryMiB ? 4096,
}:
let
  withClients = buildBenchmarks || buildSamples || buildTests;
  # nixpkgs' recipes take an empty list for the default.
  askedGpuTargets = clr.normalizeGpuTargets (
    if lib.defaultTo [ ] gpuTargets == [ ] then clr.localGpuTargets or clr.gpuTargets else gpuTargets
  );
  tensilelite = import ./tensilelite.nix {
    inherit
      lib
      writeTextDir
      python3
      boost
      clr
      workerMemoryMiB
      ;
    directory = "tensilelite";
  };
in
mkGpuPackage.override { inherit mkRocmPackage clr rocm-cmake; } stdenv.mkDerivation (finalAttrs: {
  pname = "hipblaslt";
  outputs = [
    "out"
  ]
  ++ lib.optional buildBenchmarks "benchmark"
  ++ lib.optional buildTests "test"
  ++ lib.optional buildSamples "sample";

  inherit gpuTargets;
  gpuVariables = [ "GPU_TARGETS" ];
  # torch links the library whatever the GPU. cmake insists on one that it knows, but compiles for ours.
  standInGpu = "gfx1200";
  hostOnlyOptions = {
    GPU_BUILD_TARGETS = askedGpuTargets;
    HIPBLASLT_ENABLE_DEVICE = false;
  };

  inherit (tensilelite) edits env preConfigure;
  scripts = lib.optional buildTests "clients/tests";
  # The pin compresses the logic files, to keep the source within Hydra's size limit.
  postPatch = ''
    bash ${./unpack-logic.sh} ${lib.optionalString buildKernels (toString finalAttrs.passthru.gpuTargets)}
  '';

  nativeBuildInputs = [
    # origami insists on finding git.
    gitMinimal
    ninja
    pkg-config
    tensilelite.python
    zstd
  ]
  ++ lib.optional withClients gfortran;
  buildInputs = [
    hipblas-common
    libffi
    libxml2
    llvm.llvm
    msgpack-cxx
    ncurses
    openmp
    rocm-cmake
    zlib
    zstd
  ]
  ++ lib.optionals withClients [
    amd-blis
    amdsmi
    lapack-reference
  ]
  ++ lib.optional buildTests gtest;
  includes = [
    msgpack-cxx
    zstd
  ];
  compileFlags = [
    "-fopenmp"
    "-Wno-switch"
  ]
  ++ lib.optional withClients "-isystem ${amd-blis}/include/blis";

  cmakeOptions =
    tensilelite.cmakeOptions
    // {
      # rocm-cmake would be downloaded.
      ROCM_FOUND = true;

      BUILD_TESTING = buildTests;
      HIPBLASLT_BUILD_TESTING = buildTests;
      HIPBLASLT_ENABLE_CLIENT = withClients;
      HIPBLASLT_ENABLE_DEVICE = buildKernels;
      HIPBLASLT_ENABLE_HOST = buildHost;
      # Its default is set only with the host library, and a shard's files must be the ones that it loads.
      HIPBLASLT_ENABLE_LAZY_LOAD = true;
      HIPBLASLT_ENABLE_SAMPLES = buildSamples;
      TENSILELITE_ENABLE_HOST = buildHost;
    }
    // lib.optionalAttrs withClients {
      HIPBLASLT_ENABLE_BLIS = true;
      BLA_PREFER_PKGCONFIG = true;
      BLIS_ROOT = amd-blis;
      BLIS_LIB = "${amd-blis}/lib/libblis-mt.so";
      BLIS_INCLUDE_DIR = "${amd-blis}/include/blis";
    };

  postInstall =
    lib.optionalString withClients ''
      # They look for the library beside themselves, and are about to move.
      while IFS= read -rd "" program; do
        if isELF "$program"; then patchelf --add-rpath "$out/lib" "$program"; fi
      done < <(find "$out" -type f \( -path "$out/bin/*" -o -path "$out/libexec/*" \) -print0)
    ''
    + lib.optionalString buildTests ''
      moveToOutput bin/hipblaslt-test "$test"
      moveToOutput bin/hipblaslt_gtest.data "$test"
    ''
    + lib.optionalString buildSamples ''
      moveToOutput libexec/hipblaslt-samples "$sample"
    ''
    + lib.optionalString buildBenchmarks ''
      mkdir -p "$benchmark"
      mv "$out/bin" "$benchmark"
    ''
    + ''
      rm -rf "''${out:?}/bin"
    '';

  requiredSystemFeatures = [ "big-parallel" ];
  passthru = { inherit askedGpuTargets; };
  meta.description = "GEMM with fused operations and a flexible interface";
})
