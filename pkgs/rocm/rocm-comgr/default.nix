{
  lib,
  stdenv,
  mkRocmPackage,
  python3,
  zlib,
  zstd,
  llvm,
  rocm-device-libs,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocm-comgr";
  pin = "llvm";
  root = "amd/comgr";

  edits = [
    {
      # clang's headers are in another output than its cmake files.
      file = "cmake/opencl_header.cmake";
      from = "\${CLANG_CMAKE_DIR}/../../../";
      to = "${lib.getLib llvm.clang-unwrapped}/";
    }
    {
      # Without a default, code that is compiled at run time finds no C++ headers.
      file = "src/comgr-env.cpp";
      from = ''EnvLLVMPath ? EnvLLVMPath : ""'';
      to = ''EnvLLVMPath ? EnvLLVMPath : "${llvm.rocm-toolchain}"'';
    }
  ];

  nativeBuildInputs = [ python3 ];
  buildInputs = [
    llvm.clang-unwrapped
    llvm.lld
    llvm.llvm
    rocm-device-libs
    zlib
    zstd
  ];

  cmakeOptions.LLVM_TARGETS_TO_BUILD = [
    "AMDGPU"
    "X86"
  ];

  meta = {
    description = "Compiles and inspects GPU code objects at run time";
    license = lib.licenses.ncsa;
  };
}
