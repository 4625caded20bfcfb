{
  lib,
  stdenv,
  mkRocmPackage,
  python3,
  writableTmpDirAsHomeHook,
  libedit,
  libxml2,
  ncurses,
  zlib,
  zstd,
  clr,
  rocm-cmake,
  rocm-comgr,
  rocm-device-libs,
  rocm-runtime,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocmlir-triton";

  edits = [
    {
      file = "mlir/utils/performance/common/CMakeLists.txt";
      from = " PATHS /opt/rocm";
      to = "";
    }
  ];
  scripts = [
    "external/llvm-project/mlir"
    "mlir"
  ];

  nativeBuildInputs = [
    clr
    rocm-cmake
    writableTmpDirAsHomeHook
    (python3.withPackages (
      python: with python; [
        pybind11
        tomli
      ]
    ))
  ];
  buildInputs = [
    libedit
    libxml2
    rocm-comgr
    rocm-device-libs
    rocm-runtime
  ];
  # The result is a static library.
  propagatedBuildInputs = [
    ncurses
    zlib
    zstd
  ];

  preConfigure = ''
    appendToVar cmakeFlags "-DTRITON_CACHE_PATH=$TMPDIR/triton"
    export TRITON_CACHE_PATH=$TMPDIR/triton
  '';
  # It builds an LLVM of its own.
  cmakeOptions = {
    BUILD_FAT_LIBROCKCOMPILER = true;
    LLVM_TARGETS_TO_BUILD = [
      "AMDGPU"
      "X86"
    ];
    LLVM_USE_LINKER = "lld";
    LLVM_ENABLE_LIBCXX = true;
    LLVM_ENABLE_ZLIB = "FORCE_ON";
    LLVM_ENABLE_ZSTD = "FORCE_ON";
    LLVM_INCLUDE_TESTS = false;
    MLIR_ENABLE_ROCM_RUNNER = false;
    MLIR_INCLUDE_TESTS = false;
    ROCM_PATH = clr;
  };
  buildFlags = [ "librockCompiler" ];
  # make's own install target would build everything else first.
  installPhase = "cmake --install .";

  meta = {
    description = "Compiler of GPU kernels for MIGraphX and MIOpen";
    license = lib.licenses.asl20;
  };
}
