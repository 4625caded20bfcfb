# Debian's LLVM laid out like nixpkgs' packages, and the flake's own toolchain assembled from them.
{
  lib,
  path,
  stdenv,
  newScope,
  overrideCC,
  runCommand,
  ncurses,
  xz,
  zlib,
}:
let
  version = lib.removePrefix "clang-" (lib.head (lib.importJSON ./packages.json).llvm);
  llvmRoot = "/debian-whole/usr/lib/llvm-${version}";
  layOut =
    name: outputs: script:
    runCommand "debian-${name}"
      {
        inherit outputs version;
        meta.teams = [ ];
      }
      ''
        mkdir -p ${toString (map (output: "\$${output}/{bin,include,lib}") outputs)}
        ${script}
      '';

  members = rec {
    llvm = layOut "llvm" [ "out" ] ''
      mkdir $out/lib/cmake
      cp -r --no-preserve=mode ${llvmRoot}/lib/cmake/llvm $out/lib/cmake
      sed -i -E -e 's#^get_filename_component\((_IMPORT_PREFIX|LLVM_INSTALL_PREFIX) .*#set(\1 ${llvmRoot})#' \
        -e "s#^set\(LLVM_CMAKE_DIR .*#set(LLVM_CMAKE_DIR $out/lib/cmake/llvm)#" \
        -e 's#/usr/lib/x86_64-linux-gnu/libz3.so#/debian-whole&#' $out/lib/cmake/llvm/*.cmake
      ln -s ${llvmRoot}/bin/{llvm-*,llc,opt} $out/bin
      # nixpkgs' LLVM hands on the first two. Only Debian's is built with xz.
      mkdir $out/nix-support
      echo ${ncurses.dev} ${zlib.dev} ${xz.dev} >$out/nix-support/propagated-build-inputs
    '';
    lld = layOut "lld" [ "out" ] ''
      mkdir $out/lib/cmake
      ln -s ${llvmRoot}/lib/cmake/lld $out/lib/cmake
      ln -s ${llvmRoot}/bin/{lld,ld.lld} $out/bin
    '';
    clang-unwrapped = layOut "clang" [ "out" "lib" ] ''
      # Copies, so that the bare clang has no linker beside it.
      cp -L ${llvmRoot}/bin/clang{,-linker-wrapper,-offload-bundler} $out/bin
      ln -s clang $out/bin/clang++
      mkdir -p $out/lib/cmake/clang $lib/lib/clang/${version}
      # Debian's own names libraries that it does not ship.
      cat >$out/lib/cmake/clang/ClangConfig.cmake <<EOF
      find_package(LLVM REQUIRED CONFIG)
      if(NOT TARGET clang)
        add_executable(clang IMPORTED)
        set_target_properties(clang PROPERTIES IMPORTED_LOCATION $out/bin/clang)
      endif()
      EOF
      cp -rL ${llvmRoot}/lib/clang/${version}/include $lib/lib/clang/${version}
    '';
    bintools = stdenv.cc.bintools.override {
      name = "llvm-binutils-wrapper";
      bintools = import (path + "/pkgs/development/compilers/llvm/common/bintools.nix") {
        inherit
          lib
          lld
          llvm
          runCommand
          stdenv
          version
          ;
        release_version = version;
      };
    };
    compiler-rt = layOut "compiler-rt" [ "out" ] ''
      mkdir $out/lib/linux
      ln -s ${llvmRoot}/lib/clang/${version}/lib/linux/*-x86_64.* $out/lib/linux
    '';
    openmp = layOut "openmp" [ "out" ] ''
      cp -L ${llvmRoot}/lib/libomp.so.5 $out/lib
      ln -s libomp.so.5 $out/lib/libomp.so
      cp ${llvmRoot}/lib/clang/${version}/include/omp.h $out/include
    '';
  };

  callPackage = newScope (
    members
    // {
      bootstrapCompilers = [
        stdenv.cc
        stdenv.cc.cc
        stdenv.cc.bintools
      ];
    }
  );
  rocm-toolchain = callPackage ../../../pkgs/rocm/llvm/toolchain.nix {
    gcc-prefix = callPackage ../../../pkgs/rocm/llvm/gcc-prefix.nix { };
  };
in
members
// {
  inherit rocm-toolchain;
  clang = rocm-toolchain;
  rocmClangStdenv = overrideCC stdenv rocm-toolchain;
}
