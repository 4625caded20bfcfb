{
  lib,
  stdenv,
  mkRocmPackage,
  ninja,
  python3,
  zlib,
  zstd,
  llvm,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocm-device-libs";
  pin = "llvm";
  root = "amd/device-libs";

  edits = [
    {
      # cmake's target is the bare clang, and not the toolchain's.
      file = "cmake/OCL.cmake";
      from = "$<TARGET_FILE:clang>";
      to = "${llvm.rocm-toolchain}/bin/clang";
    }
  ];

  nativeBuildInputs = [
    ninja
    python3
  ];
  buildInputs = [
    llvm.clang-unwrapped
    llvm.llvm
    zlib
    zstd
  ];

  cmakeOptions.LLVM_TARGETS_TO_BUILD = [
    "AMDGPU"
    "X86"
  ];

  meta = {
    description = "Bitcode libraries that GPU code links against";
    license = lib.licenses.ncsa;
  };
}
