# ROCm's fork of LLVM. nixpkgs' LLVM set supplies only the packaging and the bootstrap compiler.
{
  lib,
  newScope,
  overrideCC,
  stdenv,
  sources,
  llvmPackages,
  llvmPackages_22 ? llvmPackages,
  llvmPackages_23 ? llvmPackages_22,
}:
let
  base = llvmPackages_23;
  monorepoSrc = sources.llvm;
  inherit (monorepoSrc.pin) version;

  # clang with libstdc++ and LLVM's own bintools, without which `-fuse-ld=lld` fails.
  bare = base.override {
    bootBintools = null;
    bootBintoolsNoLibc = null;
  };
  bootstrapStdenv = overrideCC bare.stdenv (
    bare.libstdcxxClang.override { inherit (base) bintools; }
  );
  bootstrapCompilers = [
    stdenv.cc
    stdenv.cc.cc
    stdenv.cc.bintools
    bootstrapStdenv
    bootstrapStdenv.cc
    bootstrapStdenv.cc.cc
  ];

  fork = base.override {
    inherit version monorepoSrc;
    src = monorepoSrc;
    # Empty but present, so that the patches for a release are chosen.
    officialRelease = { };
    gitRelease = null;
    stdenv = bootstrapStdenv;
    doCheck = false;
  };

  callPackage = newScope { inherit bootstrapCompilers monorepoSrc; };
  adapt = callPackage ./adapt.nix { };

  members = fork.overrideScope (
    final: prev: {
      libllvm = adapt { cmakePackage = "llvm"; } prev.libllvm;
      libclang = adapt { cmakePackage = "clang"; } (
        prev.libclang.override { enableClangToolsExtra = false; }
      );
      lld = adapt { } prev.lld;
      compiler-rt = final.compiler-rt-libc;
      openmp = callPackage ./openmp.nix {
        stdenv = bootstrapStdenv;
        inherit (final) llvm clang-unwrapped;
      };
    }
  );

  rocm-toolchain = callPackage ./toolchain.nix {
    inherit (members)
      bintools
      clang-unwrapped
      compiler-rt
      llvm
      openmp
      ;
    gcc-prefix = callPackage ./gcc-prefix.nix { };
  };
in
lib.recurseIntoAttrs {
  inherit (members)
    bintools
    clang-unwrapped
    compiler-rt
    compiler-rt-libc
    libcxx
    lld
    llvm
    openmp
    ;
  inherit rocm-toolchain;
  clang = rocm-toolchain;
  rocmClangStdenv = overrideCC stdenv rocm-toolchain;
}
