# The host OpenMP runtime. From LLVM 23 on it builds only through the `runtimes` project, which
# nixpkgs' recipe may not do, so this is a recipe of its own. There is no GPU offload runtime.
{
  lib,
  stdenv,
  cmake,
  ninja,
  perl,
  pkg-config,
  python3,
  libffi,
  libxml2,
  zstd,
  llvm,
  clang-unwrapped,
  monorepoSrc,
  # The debugger interface, which does not build in the pinned fork.
  ompdSupport ? false,
  ompdGdbSupport ? ompdSupport,
}:

stdenv.mkDerivation (finalAttrs: {
  pname = "openmp";
  inherit (llvm) version;
  outputs = [
    "out"
    "dev"
  ];

  src = monorepoSrc;
  # A writable copy, since the build writes headers into the source.
  cmakeDir = "../runtimes";

  nativeBuildInputs = [
    cmake
    ninja
    perl
    pkg-config
    python3
  ];
  buildInputs = [
    clang-unwrapped
    libffi
    libxml2
    llvm
    zstd
  ];

  cmakeFlags = [
    "-DLLVM_ENABLE_RUNTIMES=openmp"
    "-DLLVM_ENABLE_PER_TARGET_RUNTIME_DIR=OFF"
    "-DLLVM_INCLUDE_TESTS=OFF"
    "-DDEVICELIBS_ROOT=${finalAttrs.src}"
    # The fork turns this on, and then writes into the source.
    "-DLIBOMP_COPY_EXPORTS=OFF"
    (lib.cmakeBool "LIBOMP_OMPD_SUPPORT" ompdSupport)
    (lib.cmakeBool "LIBOMP_OMPD_GDB_SUPPORT" ompdGdbSupport)
  ];

  # Dependents look for the library beside the headers.
  postFixup = ''
    mkdir -p "$dev/lib"
    ln -s "$out/lib/libomp.so" "$dev/lib/libomp.so"
  '';

  meta = {
    description = "OpenMP runtime of ROCm's LLVM";
    homepage = "https://openmp.llvm.org/";
    license = with lib.licenses; [
      mit
      ncsa
    ];
    platforms = [ "x86_64-linux" ];
  };
})
