{
  lib,
  stdenv,
  mkRocmPackage,
  gfortran,
  gitMinimal,
  ninja,
  pkg-config,
  python3,
  amd-blis,
  boost,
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
  # What one kernel-generating worker is assumed to need. It is not measured.
  workerMemoryMiB ? 4096,
}:
let
  targets = lib.intersectLists (clr.normalizeGpuTargets gpuTargets) [
    "gfx908"
    "gfx90a"
    "gfx942"
    "gfx950"
    "gfx1100"
    "gfx1101"
    "gfx1150"
    "gfx1151"
    "gfx1200"
    "gfx1201"
  ];
  supportsTargetArches = targets != [ ];
  compiler = "${clr}/bin/amdclang++";
in
mkRocmPackage stdenv.mkDerivation {
  pname = "hipblaslt${clr.gpuArchSuffix}";
  pin = "hipblaslt";
  outputs = [
    "out"
    "benchmark"
  ];

  edits = [
    {
      # Some stages would start a worker for every CPU, whatever the build may use.
      file = "tensilelite/Tensile/Common/Parallel.py";
      from = "len(os.sched_getaffinity(0))";
      to = ''int(os.environ["TENSILE_WORKERS"])'';
    }
  ];
  # The pin compresses these, to keep the source within Hydra's size limit.
  postPatch = ''
    find . -name '*.yaml.zst' -print0 |
      xargs -0 --no-run-if-empty -P "$NIX_BUILD_CORES" -n 64 zstd --decompress --quiet --rm
  '';

  nativeBuildInputs = [
    clr
    gfortran
    # origami insists on finding git.
    gitMinimal
    ninja
    pkg-config
    (python3.withPackages (
      python: with python; [
        joblib
        msgpack
        nanobind
        packaging
        pyyaml
        setuptools
      ]
    ))
    rocm-cmake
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
    zlib
    zstd
  ];
  includes = [
    msgpack-cxx
    zstd
  ];
  compileFlags = [
    "-isystem ${amd-blis}/include/blis"
    "-fopenmp"
    "-Wno-switch"
  ];

  env = {
    ROCM_PATH = clr;
    TENSILE_ROCM_ASSEMBLER_PATH = compiler;
    TENSILE_GEN_ASSEMBLY_TOOLCHAIN = compiler;
    # The cache would be in the home folder.
    TENSILE_DISABLE_HELPER_CACHE = "1";
  };
  preConfigure = ''
    # shellcheck source=/dev/null
    source ${../../../nix/worker-count.sh}
    TENSILE_WORKERS=$(workerCount ${toString workerMemoryMiB})
    export TENSILE_WORKERS CXX=${compiler}
    appendToVar cmakeFlags "-DTENSILELITE_BUILD_PARALLEL_LEVEL=$TENSILE_WORKERS"
  '';
  cmakeOptions = {
    # torch links the library whatever the GPU, so without a supported one the host part is built.
    GPU_TARGETS = if supportsTargetArches then targets else [ "gfx1200" ];
    HIPBLASLT_ENABLE_DEVICE = supportsTargetArches;

    CMAKE_C_COMPILER = "${clr}/bin/amdclang";
    CMAKE_CXX_COMPILER = compiler;
    CMAKE_HIP_COMPILER = compiler;
    # These two would be downloaded.
    ROCM_FOUND = true;
    FETCHCONTENT_SOURCE_DIR_NANOBIND = python3.pkgs.nanobind.src;
    # cmake 4.4 configures again midway, and loses nanobind.
    CMAKE_SUPPRESS_REGENERATION = true;
    Boost_INCLUDE_DIR = "${lib.getDev boost}/include";

    HIPBLASLT_ENABLE_BLIS = true;
    BLA_PREFER_PKGCONFIG = true;
    BLIS_ROOT = amd-blis;
    BLIS_LIB = "${amd-blis}/lib/libblis-mt.so";
    BLIS_INCLUDE_DIR = "${amd-blis}/include/blis";

    BUILD_TESTING = false;
    HIPBLASLT_BUILD_TESTING = false;
    HIPBLASLT_ENABLE_MARKER = false;
    HIPBLASLT_ENABLE_ROCROLLER = false;
    HIPBLASLT_ENABLE_SAMPLES = false;
  };

  postInstall = ''
    mkdir -p "$benchmark"
    moveToOutput bin "$benchmark"
  '';

  requiredSystemFeatures = [ "big-parallel" ];
  passthru = {
    inherit supportsTargetArches;
    gpuTargets = targets;
  };
  meta.description = "GEMM with fused operations and a flexible interface";
}
