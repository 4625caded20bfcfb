{
  lib,
  stdenv,
  mkRocmPackage,
  pkg-config,
  python3,
  xxd,
  elfutils,
  libdrm,
  numactl,
  llvm,
  rocm-device-libs,
  rocprofiler-register,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocm-runtime";

  edits = [
    {
      # cmake's target is the bare clang, which finds no linker.
      file = "runtime/hsa-runtime/image/blit_src/CMakeLists.txt";
      from = "COMMAND clang";
      to = "COMMAND ${llvm.rocm-toolchain}/bin/clang";
    }
  ];
  scripts = [ "runtime/hsa-runtime" ];

  nativeBuildInputs = [
    pkg-config
    python3
    xxd
  ];
  buildInputs = [
    elfutils
    libdrm
    llvm.clang-unwrapped
    llvm.llvm
    numactl
    rocprofiler-register
  ];

  # The trap handler is linked by the bare clang. The toolchain is no input, as its setup hook
  # would replace this stdenv's compiler.
  preConfigure = ''
    export PATH=$PATH:${llvm.lld}/bin
  '';
  env.HIP_DEVICE_LIB_PATH = "${rocm-device-libs}/amdgcn/bitcode";
  cmakeOptions.BUILD_SHARED_LIBS = true;
  cmakeBuildType = "RelWithDebInfo";
  separateDebugInfo = true;

  meta = {
    description = "HSA runtime, and its interface to the kernel driver";
    license = lib.licenses.ncsa;
  };
}
