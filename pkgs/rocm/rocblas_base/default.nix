# One ordinary build of rocBLAS. `rocblas` cuts its host build and its shards from it.
{
  lib,
  stdenv,
  mkGpuPackage,
  mkRocmPackage,
  gfortran,
  gitMinimal,
  pkg-config,
  python3,
  removeReferencesTo,
  amd-blis,
  boost,
  gtest,
  libxml2,
  msgpack-cxx,
  zstd,
  amdsmi,
  clr,
  hipblas-common,
  hipblaslt,
  llvm,
  openmp,
  rocm-cmake,
  roctracer,
  tensile,
  buildTensile ? true,
  buildTests ? true,
  buildBenchmarks ? true,
  tensileSepArch ? true,
  tensileLazyLib ? true,
  withHipBlasLt ? hipblaslt.supportsTargetArches,
  gpuTargets ? null,
  # What one kernel-generating worker is assumed to need. It is not measured.
  workerMemoryMiB ? 2048,
}:
let
  withClients = buildTests || buildBenchmarks;
in
mkGpuPackage.override { inherit mkRocmPackage clr rocm-cmake; } stdenv.mkDerivation (finalAttrs: {
  pname = "rocblas";
  inherit gpuTargets;
  gpuVariables = [
    "AMDGPU_TARGETS"
    "GPU_TARGETS"
    "SUPPORTED_TARGETS"
  ];
  # The clients have Fortran interfaces.
  fortran = if withClients then gfortran else null;
  outputs = [ "out" ] ++ lib.optional buildBenchmarks "benchmark" ++ lib.optional buildTests "test";

  # Both arms of the search for a reference BLAS try absolute paths; the options below name it.
  edits = lib.optionals withClients [
    {
      file = "clients/CMakeLists.txt";
      from = "if ( NOT WIN32 )";
      to = "if(FALSE)";
    }
    {
      file = "clients/CMakeLists.txt";
      from = "else() # WIN32";
      to = "elseif(FALSE)";
    }
  ];

  # No ninja: it holds back output for longer than Hydra's silence limit.
  nativeBuildInputs = [
    gitMinimal
    pkg-config
    removeReferencesTo
    (python3.withPackages (
      python: with python; [
        msgpack
        pyyaml
        zstandard
      ]
    ))
  ]
  ++ lib.optional buildTensile tensile;
  buildInputs = [
    hipblas-common
    openmp
    roctracer
  ]
  ++ lib.optional withHipBlasLt hipblaslt
  ++ lib.optionals buildTensile [
    libxml2
    msgpack-cxx
    zstd
  ]
  ++ lib.optionals withClients [
    amd-blis
    amdsmi
    gtest
  ];
  includes = [
    boost
    hipblas-common
    roctracer
  ];
  compileFlags = [ "-fopenmp" ];

  env = {
    TENSILE_ROCM_ASSEMBLER_PATH = "${llvm.rocm-toolchain}/bin/clang++";
    # Without the -L, the probe for GPU targets fails to link and blames the targets.
    LDFLAGS = toString (
      [ "-Wl,--as-needed" ]
      ++ lib.optional buildTensile "-lzstd"
      ++ lib.optional withClients "-L${amd-blis}/lib -lcblas"
    );
  };
  preConfigure = lib.optionalString buildTensile ''
    # shellcheck source=/dev/null
    source ${../../../nix/build-support/worker-count.sh}
    appendToVar cmakeFlags "-DTensile_CPU_THREADS=$(workerCount ${toString workerMemoryMiB})"
  '';
  cmakeOptions = {
    BUILD_OFFLOAD_COMPRESS = true;
    BUILD_WITH_HIPBLASLT = withHipBlasLt;
    BUILD_WITH_TENSILE = buildTensile;
    BUILD_CLIENTS_BENCHMARKS = buildBenchmarks;
    BUILD_CLIENTS_SAMPLES = buildBenchmarks;
    BUILD_CLIENTS_TESTS = buildTests;
    Boost_INCLUDE_DIR = "${lib.getDev boost}/include";
    CPACK_SET_DESTDIR = false;
    ROCM_SYMLINK_LIBS = false;
    python = "python3";
  }
  // lib.optionalAttrs buildTensile {
    # Tensile would be installed with pip.
    BUILD_WITH_PIP = false;
    ROCBLAS_TENSILE_LIBRARY_DIR = "lib/rocblas";
    Tensile_CODE_OBJECT_VERSION = "default";
    Tensile_LAZY_LIBRARY_LOADING = tensileLazyLib;
    Tensile_LIBRARY_FORMAT = "msgpack";
    Tensile_LOGIC = "asm_full";
    Tensile_SEPARATE_ARCHITECTURES = tensileSepArch;
  }
  // lib.optionalAttrs withClients {
    LINK_BLIS = true;
    BLA_PREFER_PKGCONFIG = true;
    BLAS_LIBRARY = "${amd-blis}/lib/libblis-mt.so";
    BLIS_INCLUDE_DIR = "${amd-blis}/include/blis";
  };

  postInstall = ''
    # Each output gets its programs, and a copy of the data files that they read.
    moveClients() {
      local output=$1
      shift
      mkdir -p "$output/bin"
      find "$out/bin" -maxdepth 1 -type f \( -name '*.yaml' -o -name '*.txt' \) -exec cp -t "$output/bin" {} +
      find "$out/bin" -maxdepth 1 -type f \( "$@" \) -exec mv -t "$output/bin" {} +
      # They look for the library beside themselves.
      for program in "$output"/bin/*; do
        if isELF "$program"; then patchelf --add-rpath "$out/lib" "$program"; fi
      done
    }
  ''
  + lib.optionalString buildBenchmarks ''
    moveClients "$benchmark" -name '*-bench' -o -name '*-tune' -o -name '*example*'
  ''
  + lib.optionalString buildTests ''
    moveClients "$test" -name '*test*'
  ''
  + ''
    rm -rf "''${out:?}/bin"
  ''
  + lib.optionalString buildTensile ''
    # Assertions name Tensile's source files, which would bring Python into the closure.
    find "$out/lib" -maxdepth 1 -type f -name 'librocblas.so*' -exec remove-references-to -t ${tensile} {} +
  '';

  enableParallelBuilding = true;
  requiredSystemFeatures = [ "big-parallel" ];
  passthru = {
    inherit
      buildTensile
      tensileLazyLib
      tensileSepArch
      ;
    linkedHipblaslt = if withHipBlasLt then hipblaslt else null;
    amdgpu_targets = lib.concatStringsSep ";" finalAttrs.passthru.gpuTargets;
  };
  meta.description = "BLAS for AMD GPUs";
})
