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
  profilableStdenv ? false,
  withLibcxx ? false,
  withLto ? false,
}:
let
  base =
    lib.warnIf (lib.versionOlder llvmPackages_23.release_version "23")
      "ROCm's LLVM falls back to the packaging and the compiler of nixpkgs' LLVM ${llvmPackages_23.release_version}. It is known to build only with llvmPackages_23, which the nixpkgs of rocm-scope's flake.lock has."
      llvmPackages_23;
  unsupported = import ../../../nix/build-support/refuse-options.nix lib "llvm" {
    inherit profilableStdenv withLibcxx withLto;
  };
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
  };

  callPackage = newScope { inherit bootstrapCompilers monorepoSrc; };
  forgetBootstrap = callPackage ./forget-bootstrap.nix { };
  adapt = callPackage ./adapt.nix { inherit forgetBootstrap; };
  takePatches = callPackage ./take-patches.nix { };

  # Installs the libraries into the `lib` output, where the cmake files then name them.
  installDirs = "gnu-install-dirs.patch";
  # Leaves the choice of the loader to the linker's wrapper; clang would name the one in /lib64.
  noSystemLoader = "purity.patch";
  # The linker's wrapper refuses the `//nix/store` that compiler-rt would pass to it.
  plainLibraryPath = "normalize-var.patch";

  # On Linux, libllvm's postPatch only takes out tests, and fails on one that the fork lacks.
  withoutTestEdits = libllvm: libllvm.overrideAttrs { postPatch = ""; };

  forRocm = final: prev: {
    libllvm = lib.pipe (prev.libllvm.override { enablePolly = false; }) [
      (takePatches [ installDirs ])
      withoutTestEdits
      (adapt { cmakePackage = "llvm"; })
    ];
    libclang = lib.pipe (prev.libclang.override { enableClangToolsExtra = false; }) [
      (takePatches [
        noSystemLoader
        installDirs
      ])
      (adapt { cmakePackage = "clang"; })
    ];
    lld = adapt { } (takePatches [ installDirs ] prev.lld);
    compiler-rt-libc = takePatches [ plainLibraryPath ] prev.compiler-rt-libc;
    compiler-rt = final.compiler-rt-libc;
    libcxx = takePatches [ ] prev.libcxx;
    openmp = forgetBootstrap (
      callPackage ./openmp.nix {
        stdenv = bootstrapStdenv;
        inherit (final) llvm clang-unwrapped;
      }
    );

    rocm-toolchain = callPackage ./toolchain.nix {
      inherit (final)
        bintools
        clang-unwrapped
        compiler-rt
        llvm
        openmp
        ;
      gcc-prefix = callPackage ./gcc-prefix.nix { };
    };
    clang = final.rocm-toolchain;
    rocmClangStdenv = overrideCC stdenv final.clang;
  };

  # The set's other members, such as mlir, are not made fit for the fork.
  expose =
    members:
    lib.recurseIntoAttrs {
      inherit (members)
        bintools
        clang
        clang-unwrapped
        compiler-rt
        compiler-rt-libc
        libcxx
        lld
        llvm
        openmp
        rocm-toolchain
        rocmClangStdenv
        ;
      overrideScope = overlay: expose (members.overrideScope overlay);
    };
in
builtins.seq unsupported (expose (fork.overrideScope forRocm))
