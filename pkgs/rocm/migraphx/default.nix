{
  lib,
  stdenv,
  mkGpuPackage,
  writeText,
  pkg-config,
  python3,
  abseil-cpp,
  blaze,
  boost,
  msgpack-cxx,
  nlohmann_json,
  onednn_2,
  protobuf,
  sqlite,
  half,
  hipblas,
  hipblas-common,
  hipblaslt,
  miopen,
  openmp,
  rocblas,
  rocmlir-triton,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "migraphx";
  inherit gpuTargets;

  edits =
    map
      (from: {
        file = "CMakeLists.txt";
        inherit from;
        to = "";
      })
      [
        # The manual and the tests need downloads and a GPU, and findings of clang-tidy would be fatal.
        "add_subdirectory(doc)"
        "add_subdirectory(test)"
        "set(MIGRAPHX_TIDY_ERRORS ALL)"
      ]
    ++ [
      {
        # A header that is embedded as an array of char must be ASCII.
        file = "src/targets/gpu/kernels/include/migraphx/kernels/bit.hpp";
        from = "−";
        to = "-";
      }
    ];

  nativeBuildInputs = [
    pkg-config
    python3
  ];
  buildInputs = [
    blaze
    boost
    half
    hipblas
    hipblas-common
    msgpack-cxx
    nlohmann_json
    onednn_2
    openmp
    protobuf
    python3.pkgs.onnx
    python3.pkgs.pybind11
    rocblas
    rocmlir-triton
    sqlite
  ]
  ++ lib.optional hipblaslt.supportsTargetArches hipblaslt
  ++ lib.optional miopen.supportsTargetArches miopen;
  includes = [
    abseil-cpp
    half
    hipblas-common
    protobuf
  ];
  compileFlags = [ "-isystem ${rocmlir-triton}/include/rocmlir" ];

  env.LDFLAGS = "-Wl,--allow-shlib-undefined";
  cmakeOptions = {
    # rocm-cmake 10.1 lacks this function, which matters only on Windows.
    CMAKE_PROJECT_INCLUDE = writeText "no-version-resource.cmake" "function(rocm_add_version_resource)\nendfunction()\n";
    EMBED_USE = "CArrays";
    MIGRAPHX_ENABLE_CPU = true;
    MIGRAPHX_ENABLE_FPGA = true;
    MIGRAPHX_ENABLE_GPU = true;
    MIGRAPHX_ENABLE_MLIR = true;
    MIGRAPHX_USE_COMPOSABLEKERNEL = false;
    MIGRAPHX_USE_HIPBLASLT = hipblaslt.supportsTargetArches;
    MIGRAPHX_USE_MIOPEN = miopen.supportsTargetArches;
  };

  meta.description = "Compiles and runs inference graphs";
}
