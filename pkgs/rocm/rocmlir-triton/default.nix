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
  # Only the static library that MIGraphX links. Without it: the command line tools and their GPU runner.
  buildRockCompiler ? true,
  buildTests ? false,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocmlir-triton";
  outputs = [ "out" ] ++ lib.optional (!buildRockCompiler) "external";
  # The tests need a GPU.
  unsupportedOptions = { inherit buildTests; };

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
    BUILD_FAT_LIBROCKCOMPILER = buildRockCompiler;
    LLVM_TARGETS_TO_BUILD = [
      "AMDGPU"
      "X86"
    ];
    LLVM_USE_LINKER = "lld";
    LLVM_ENABLE_LIBCXX = true;
    LLVM_ENABLE_ZLIB = "FORCE_ON";
    LLVM_ENABLE_ZSTD = "FORCE_ON";
    LLVM_INCLUDE_TESTS = !buildRockCompiler;
    MLIR_ENABLE_ROCM_RUNNER = !buildRockCompiler;
    # They depend on a target that only the runner defines.
    MLIR_INCLUDE_TESTS = !buildRockCompiler;
    ROCM_PATH = clr;
  }
  // lib.optionalAttrs (!buildRockCompiler) {
    # It would ask the machine for its GPU.
    ROCM_TEST_CHIPSET = "gfx900";
  };
  buildFlags = [ (if buildRockCompiler then "librockCompiler" else "check-rocmlir-build-only") ];

  # The tools load libraries of the bundled LLVM, which is not installed.
  postInstall = lib.optionalString (!buildRockCompiler) ''
    mkdir -p "$external/lib"
    find external/llvm-project/llvm/lib -maxdepth 1 \( -name '*.a' -o -name '*.so*' \) -exec cp -a -t "$external/lib" {} +
    while IFS= read -r -d "" file; do
      if isELF "$file" && patchelf --print-rpath "$file" &>/dev/null; then
        patchelf --add-rpath "$external/lib" "$file"
        patchelf --shrink-rpath --allowed-rpath-prefixes "$NIX_STORE" "$file"
      fi
    done < <(find "$out" "$external" -type f -print0)
  '';

  meta = {
    description = "Compiler of GPU kernels for MIGraphX";
    license = lib.licenses.asl20;
  };
}
