{
  lib,
  stdenv,
  mkGpuPackage,
  gitMinimal,
  ninja,
  pkg-config,
  python3,
  boost,
  libxml2,
  msgpack-cxx,
  zlib,
  zstd,
  clr,
  hipsparse,
  llvm,
  openmp,
  rocm-smi,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hipsparselt";
  inherit gpuTargets;
  supportedGpus = [
    "gfx942"
    "gfx950"
  ];
  hostOnlyOptions.HIPSPARSELT_ENABLE_DEVICE = false;

  nativeBuildInputs = [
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
  ];
  buildInputs = [
    hipsparse
    libxml2
    llvm.llvm
    msgpack-cxx
    openmp
    rocm-smi
    zlib
    zstd
  ];
  includes = [
    msgpack-cxx
    zstd
  ];

  env = {
    ROCM_PATH = clr;
    TENSILE_ROCM_ASSEMBLER_PATH = "${clr}/bin/amdclang++";
    TENSILE_GEN_ASSEMBLY_TOOLCHAIN = "${clr}/bin/amdclang++";
    # The cache would be in the home folder.
    TENSILE_DISABLE_HELPER_CACHE = "1";
  };
  preConfigure = ''
    # shellcheck source=/dev/null
    source ${../../../nix/worker-count.sh}
    appendToVar cmakeFlags "-DTENSILELITE_BUILD_PARALLEL_LEVEL=$(workerCount 4096)"
  '';
  cmakeOptions = {
    # It would be downloaded.
    FETCHCONTENT_SOURCE_DIR_NANOBIND = python3.pkgs.nanobind.src;
    # cmake 4.4 configures again midway, and loses nanobind.
    CMAKE_SUPPRESS_REGENERATION = true;
    Boost_INCLUDE_DIR = "${lib.getDev boost}/include";
    HIPBLASLT_ENABLE_MARKER = false;
    HIPBLASLT_ENABLE_ROCROLLER = false;
    HIPSPARSELT_BUILD_TESTING = false;
    HIPSPARSELT_ENABLE_CLIENT = false;
    HIPSPARSELT_ENABLE_MARKER = false;
  };

  requiredSystemFeatures = [ "big-parallel" ];
  meta.description = "Products of structured sparse matrices";
}
