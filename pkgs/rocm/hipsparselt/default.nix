{
  lib,
  stdenv,
  mkGpuPackage,
  writeTextDir,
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
  # What one kernel-generating worker is assumed to need. It is not measured.
  workerMemoryMiB ? 4096,
}:
let
  tensilelite = import ../hipblaslt_base/tensilelite.nix {
    inherit
      lib
      writeTextDir
      python3
      boost
      clr
      workerMemoryMiB
      ;
    directory = "../hipblaslt/tensilelite";
  };
in
mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "hipsparselt";
  inherit gpuTargets;
  gpuVariables = [ "GPU_TARGETS" ];
  hostOnlyOptions.HIPSPARSELT_ENABLE_DEVICE = false;

  inherit (tensilelite) edits env preConfigure;

  nativeBuildInputs = [
    # origami insists on finding git.
    gitMinimal
    ninja
    pkg-config
    tensilelite.python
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

  cmakeOptions = tensilelite.cmakeOptions // {
    HIPSPARSELT_BUILD_TESTING = false;
    HIPSPARSELT_ENABLE_CLIENT = false;
    HIPSPARSELT_ENABLE_MARKER = false;
  };

  requiredSystemFeatures = [ "big-parallel" ];
  meta.description = "Products of structured sparse matrices";
}
