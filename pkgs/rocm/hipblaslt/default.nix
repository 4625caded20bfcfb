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
  buildSamples ? false,
  buildTests ? false,
  # What one kernel-generating worker is assumed to need. It is not measured.
  workerMemoryMiB ? 4096,
}:
let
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
mkGpuPackage.override { inherit mkRocmPackage clr rocm-cmake; } stdenv.mkDerivation {
  pname = "hipblaslt";
  outputs = [
    "out"
    "benchmark"
  ]
  ++ lib.optional buildTests "test"
  ++ lib.optional buildSamples "sample";

  inherit gpuTargets;
  gpuVariables = [ "GPU_TARGETS" ];
  # torch links the library whatever the GPU.
  standInGpu = "gfx1200";
  hostOnlyOptions.HIPBLASLT_ENABLE_DEVICE = false;

  inherit (tensilelite) edits env preConfigure;
  scripts = lib.optional buildTests "clients/tests";
  # The pin compresses these, to keep the source within Hydra's size limit.
  postPatch = ''
    find . -name '*.yaml.zst' -print0 |
      xargs -0 --no-run-if-empty -P "$NIX_BUILD_CORES" -n 64 zstd --decompress --quiet --rm
  '';

  nativeBuildInputs = [
    gfortran
    # origami insists on finding git.
    gitMinimal
    ninja
    pkg-config
    tensilelite.python
    zstd
  ];
  buildInputs = [
    amd-blis
    amdsmi
    hipblas-common
    lapack-reference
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
  ++ lib.optional buildTests gtest;
  includes = [
    msgpack-cxx
    zstd
  ];
  compileFlags = [
    "-isystem ${amd-blis}/include/blis"
    "-fopenmp"
    "-Wno-switch"
  ];

  cmakeOptions = tensilelite.cmakeOptions // {
    # rocm-cmake would be downloaded.
    ROCM_FOUND = true;

    HIPBLASLT_ENABLE_BLIS = true;
    BLA_PREFER_PKGCONFIG = true;
    BLIS_ROOT = amd-blis;
    BLIS_LIB = "${amd-blis}/lib/libblis-mt.so";
    BLIS_INCLUDE_DIR = "${amd-blis}/include/blis";

    BUILD_TESTING = buildTests;
    HIPBLASLT_BUILD_TESTING = buildTests;
    HIPBLASLT_ENABLE_DEVICE = true;
    HIPBLASLT_ENABLE_SAMPLES = buildSamples;
  };

  postInstall =
    lib.optionalString buildTests ''
      moveToOutput bin/hipblaslt-test "$test"
      moveToOutput bin/hipblaslt_gtest.data "$test"
    ''
    + lib.optionalString buildSamples ''
      moveToOutput libexec/hipblaslt-samples "$sample"
    ''
    + ''
      mkdir -p "$benchmark"
      mv "$out/bin" "$benchmark"
    '';

  requiredSystemFeatures = [ "big-parallel" ];
  meta.description = "GEMM with fused operations and a flexible interface";
}
