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
  buildSamples ? false,
  buildTests ? false,
}:
let
  omptEntry = "\nompt_start_tool(unsigned int omp_version, const char* runtime_version)\n{\n";
  leaveOut = file: directory: {
    inherit file;
    from = "add_subdirectory(${directory})";
    to = "";
  };
in
mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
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
    {
      file = "source/lib/rocprofiler-sdk/ompt.cpp";
      from = "#include <cstdint>\n";
      to = "#include <cstdint>\n#include <cstdlib>\n";
    }
    {
      # OpenMP calls this under its start-up lock, and loading the clients there can start OpenMP again:
      # `import torch` hangs. So take part only if the clients are loaded, or rocprofv3 has named a tool.
      file = "source/lib/rocprofiler-sdk/ompt.cpp";
      from = omptEntry;
      to = omptEntry + ''
        const char* named_tools = std::getenv("ROCP_TOOL_LIBRARIES");
        const bool has_named_tool = named_tools != nullptr && *named_tools != 0;
        if(!has_named_tool && ::rocprofiler::registration::get_init_status() == 0) return nullptr;
      '';
    }
  ]
  # The toolchain cannot offload OpenMP to a GPU, and pytest-packages needs perfetto's trace processor.
  ++ lib.optional buildSamples (leaveOut "samples/CMakeLists.txt" "openmp_target")
  ++ lib.optionals buildTests [
    (leaveOut "tests/CMakeLists.txt" "openmp-tools")
    (leaveOut "tests/bin/CMakeLists.txt" "openmp")
    (leaveOut "tests/CMakeLists.txt" "pytest-packages")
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

  # Its own copies of libraries, its benchmark, and -Werror.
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
      "WERROR"
      "YAML_CPP"
    ]) (_: false)
    // {
      CMAKE_HIP_FLAGS = "-I${lib.getDev rocm-runtime}/include";
      ROCPROFILER_BUILD_SAMPLES = buildSamples;
      ROCPROFILER_BUILD_TESTS = buildTests;
    };

  # Their sources are installed in any case.
  postInstall = ''
    moveToOutput share/rocprofiler-sdk/samples "$dev"
    moveToOutput share/rocprofiler-sdk/tests "$dev"
  '';

  # The runtime opens aqlprofile by name, and finds it only if it is already loaded.
  postFixup = ''
    find "$out/lib" -maxdepth 1 -type f -name 'librocprofiler-sdk.so*' \
      -exec patchelf --add-rpath ${aqlprofile}/lib {} + -exec patchelf --add-needed libhsa-amd-aqlprofile64.so {} +
    wrapProgram "$out/bin/rocprofv3" --add-flags "--att-library-path ${rocprof-trace-decoder}/lib"
  '';

  meta.description = "Profiling and tracing of programs on AMD GPUs";
}
