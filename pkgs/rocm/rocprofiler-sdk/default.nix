{
  lib,
  stdenv,
  mkGpuPackage,
  makeWrapper,
  ninja,
  pkg-config,
  python3,
  elfio,
  elfutils,
  fmt,
  gtest,
  libdrm,
  nlohmann_json,
  numactl,
  otf2,
  sqlite,
  xz,
  yaml-cpp,
  zlib,
  zstd,
  aqlprofile,
  clr,
  rccl,
  rocm-comgr,
  rocm-runtime,
  rocprof-trace-decoder,
  rocprofiler-register,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocprofiler-sdk";
  inherit gpuTargets;
  outputs = [
    "out"
    "dev"
  ];

  edits = [
    {
      # Not through CMAKE_CXX_FLAGS, which would break the bundled abseil.
      file = "CMakeLists.txt";
      from = "add_subdirectory(external)";
      to = "include_directories(SYSTEM ${lib.getDev sqlite}/include ${lib.getDev libdrm}/include)\nadd_subdirectory(external)";
    }
  ];
  scripts = [ "source" ];

  nativeBuildInputs = [
    makeWrapper
    ninja
    pkg-config
    python3
  ];
  buildInputs = [
    aqlprofile
    clr
    elfio
    elfutils
    fmt
    gtest
    libdrm
    nlohmann_json
    numactl
    otf2
    python3
    python3.pkgs.pybind11
    rccl
    rocm-comgr
    rocm-runtime
    rocprof-trace-decoder
    rocprofiler-register
    sqlite
    xz
    yaml-cpp
    zlib
    zstd
  ];

  # Its own copies of libraries, its tests, and -Werror.
  cmakeOptions =
    lib.genAttrs (map (part: "ROCPROFILER_BUILD_${part}") [
      "BENCHMARK"
      "ELFIO"
      "FMT"
      "GHC_FS"
      "GTEST"
      "JSON"
      "OTF2"
      "PYBIND11"
      "SAMPLES"
      "TESTS"
      "WERROR"
      "YAML_CPP"
    ]) (_: false)
    // {
      CMAKE_HIP_FLAGS = "-I${lib.getDev rocm-runtime}/include";
    };

  # The runtime opens aqlprofile by name, and finds it only if it is already loaded.
  postFixup = ''
    find "$out/lib" -maxdepth 1 -type f -name 'librocprofiler-sdk.so*' \
      -exec patchelf --add-rpath ${aqlprofile}/lib {} + -exec patchelf --add-needed libhsa-amd-aqlprofile64.so {} +
    wrapProgram "$out/bin/rocprofv3" --add-flags "--att-library-path ${rocprof-trace-decoder}/lib"
  '';

  meta.description = "Profiling and tracing of programs on AMD GPUs";
}
