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
  buildDocs ? false,
  buildTests ? false,
}:
let
  # abseil's headers insist on the standard that it was built for, and MIGraphX forces C++17.
  # Not through `cxxStandard`, which some revisions of nixpkgs hide behind an alias.
  abseilForCxx17 = abseil-cpp.overrideAttrs (old: {
    cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_CXX_STANDARD=17" ];
  });
in
mkGpuPackage stdenv.mkDerivation {
  pname = "migraphx";
  outputs = [ "out" ] ++ lib.optional buildTests "test";
  inherit gpuTargets;
  # The manual needs the network.
  unsupportedOptions = { inherit buildDocs; };

  edits = [
    {
      # A header that is embedded as an array of char must be ASCII.
      file = "src/targets/gpu/kernels/include/migraphx/kernels/bit.hpp";
      from = "−";
      to = "-";
    }
  ];
  scripts = [ "tools" ];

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
    half
    hipblas-common
    protobuf
  ];
  compileFlags = [
    # Not -isystem: protobuf names the default abseil in that way, and earlier on the command line.
    "-I${lib.getDev abseilForCxx17}/include"
    "-isystem ${rocmlir-triton}/include/rocmlir"
    # It turns on every warning that clang has.
    "-w"
  ];

  env.LDFLAGS = "-Wl,--allow-shlib-undefined";
  cmakeOptions = {
    # rocm-cmake 10.1 lacks this function, which matters only on Windows.
    CMAKE_PROJECT_INCLUDE = writeText "no-version-resource.cmake" "function(rocm_add_version_resource)\nendfunction()\n";
    BUILD_TESTING = buildTests;
    EMBED_USE = "CArrays";
    MIGRAPHX_ENABLE_CPU = true;
    MIGRAPHX_ENABLE_FPGA = true;
    MIGRAPHX_ENABLE_GPU = true;
    MIGRAPHX_ENABLE_MLIR = true;
    MIGRAPHX_USE_COMPOSABLEKERNEL = false;
    MIGRAPHX_USE_HIPBLASLT = hipblaslt.supportsTargetArches;
    MIGRAPHX_USE_MIOPEN = miopen.supportsTargetArches;
  };
  buildFlags = lib.optionals buildTests [
    "all"
    "tests"
  ];

  # The tests are not installed, so they still name the build directory.
  postInstall = lib.optionalString buildTests ''
    install -D -t "$test/bin" bin/test_*
    patchelf --shrink-rpath --allowed-rpath-prefixes "$NIX_STORE" "$test"/bin/*
    patchelf --add-rpath "$out/lib:$out/lib/migraphx/lib" "$test"/bin/*
  '';

  meta.description = "Compiles and runs inference graphs";
}
