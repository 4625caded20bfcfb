{
  lib,
  stdenv,
  mkGpuPackage,
  autoPatchelfHook,
  perl,
  pkg-config,
  python3,
  fmt,
  gtest,
  amdsmi,
  clr,
  hipify,
  rocm-core,
  rocprofiler-register,
  roctracer,
  gpuTargets ? null,
  buildTests ? false,
}:

mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "rccl";
  outputs = [ "out" ] ++ lib.optional buildTests "test";
  inherit gpuTargets;
  # torch links the library whatever the GPU, and it cannot be built without device code.
  standInGpu = "gfx1100";

  edits = lib.optional buildTests {
    # It uses std::setw, and counts on another header for it.
    file = "test/common/TestBed.cpp";
    from = ''#include "TestBed.hpp"'';
    to = "#include \"TestBed.hpp\"\n#include <iomanip>";
  };
  scripts = [
    "src"
    "tools"
  ];

  nativeBuildInputs = [
    autoPatchelfHook
    hipify
    perl
    pkg-config
    python3
  ];
  buildInputs = [
    amdsmi
    fmt
    rocprofiler-register
    roctracer
  ]
  ++ lib.optional buildTests gtest;
  includes = [
    clr
    roctracer
  ];
  # It relies on behaviour that C++ leaves undefined.
  compileFlags = [
    "-O2"
    "-fno-strict-aliasing"
  ];

  cmakeOptions = {
    HIP_COMPILER = "${clr}/bin/amdclang++";
    HIP_CLANG_NUM_PARALLEL_JOBS = 4;
    ROCM_VERSION = rocm-core.ROCM_LIBPATCH_VERSION;
    ROCM_PATCH_VERSION = rocm-core.ROCM_LIBPATCH_VERSION;
    BUILD_BFD = false;
    BUILD_TESTS = buildTests;
  };

  postInstall = lib.optionalString buildTests ''
    moveToOutput 'bin/rccl-UnitTests*' "$test"
  '';

  requiredSystemFeatures = [ "big-parallel" ];
  meta = {
    description = "Collective communication between GPUs";
    license = with lib.licenses; [
      bsd2
      bsd3
    ];
  };
}
