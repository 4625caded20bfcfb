{
  stdenv,
  mkRocmPackage,
  perl,
  zlib,
  zstd,
  llvm,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "hipify";

  edits = [
    {
      # That directory is LLVM's, which has no clang here.
      file = "CMakeLists.txt";
      from = "\${LLVM_TOOLS_BINARY_DIR}/clang";
      to = "${llvm.rocm-toolchain}/bin/clang";
    }
  ];

  nativeBuildInputs = [
    perl
    llvm.rocm-toolchain
  ];
  buildInputs = [
    llvm.clang-unwrapped
    llvm.llvm
    perl
    zlib
    zstd
  ];
  includes = [
    llvm.clang-unwrapped
    llvm.llvm
  ];

  # The scripts are installed without their mode, and hipify-perl twice.
  postInstall = ''
    ln -sf ../libexec/hipify/hipify-perl "$out/bin"
    find "$out/bin" "$out/libexec" -type f -exec chmod +x {} +
  '';

  meta = {
    description = "Translates CUDA source to HIP";
    mainProgram = "hipify-clang";
  };
}
