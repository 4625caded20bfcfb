# Debian's LLVM 22, GCC and glibc, laid out like nixpkgs' packages, and the flake's own toolchain
# assembled from them.
{
  lib,
  stdenv,
  newScope,
  overrideCC,
  runCommand,
}:
let
  llvmRoot = "/usr/lib/llvm-22";
  multiarch = "x86_64-linux-gnu";
  triple = stdenv.hostPlatform.config;
  layOut =
    name: outputs: script:
    runCommand "debian-${name}"
      {
        inherit outputs;
        version = "22";
      }
      ''
        mkdir -p ${toString (map (output: "\$${output}/{bin,include,lib}") outputs)}
        ${script}
      '';

  gcc-unwrapped = layOut "gcc" [ "out" "lib" ] ''
    version=$(/usr/bin/g++ -dumpversion)
    mkdir -p $out/include/c++ $out/lib/gcc/${triple}/$version
    cp -r /usr/include/c++/$version $out/include/c++
    cp -r /usr/include/${multiarch}/c++/$version $out/include/c++/$version/${triple}
    cp /usr/lib/gcc/${multiarch}/$version/{crt*.o,libgcc*.a} $out/lib/gcc/${triple}/$version
    cp /usr/lib/gcc/${multiarch}/$version/libstdc++fs.a $out/lib
    ln -s /usr/lib/${multiarch}/lib{stdc++.so.6,gcc_s.so.1} $lib/lib
    ln -s libstdc++.so.6 $lib/lib/libstdc++.so
    ln -s libgcc_s.so.1 $lib/lib/libgcc_s.so
  '';
  glibc = layOut "glibc" [ "out" "dev" ] ''
    dpkg --listfiles libc6-dev | while read -r file; do
      [[ -f $file ]] || continue
      case $file in
        /usr/include/${multiarch}/*) install -Dm644 "$file" "$dev/include/''${file#/usr/include/*/}" ;;
        /usr/include/*) install -Dm644 "$file" "$dev/''${file#/usr/}" ;;
        /usr/lib/${multiarch}/*.*) ln -sf "$file" $out/lib ;;
      esac
    done
    ln -sf /usr/lib/${multiarch}/ld-linux-x86-64.so.2 $out/lib
  '';

  members = rec {
    llvm = layOut "llvm" [ "out" ] ''
      mkdir $out/lib/cmake
      ln -s ${llvmRoot}/lib/cmake/llvm $out/lib/cmake
      ln -s ${llvmRoot}/bin/{llvm-*,llc,opt} $out/bin
    '';
    lld = layOut "lld" [ "out" ] ''
      mkdir $out/lib/cmake
      ln -s ${llvmRoot}/lib/cmake/lld $out/lib/cmake
      ln -s ${llvmRoot}/bin/{lld,ld.lld} $out/bin
    '';
    clang-unwrapped = layOut "clang" [ "out" "lib" ] ''
      ln -s ${llvmRoot}/bin/clang{,++,-linker-wrapper,-offload-bundler} $out/bin
      mkdir -p $out/lib/cmake $lib/lib/clang/22
      ln -s ${llvmRoot}/lib/cmake/clang $out/lib/cmake
      cp -rL ${llvmRoot}/lib/clang/22/include $lib/lib/clang/22
    '';
    bintools = stdenv.cc.bintools // {
      bintools = layOut "llvm-bintools" [ "out" ] "ln -s ${llvm}/bin/* ${lld}/bin/* $out/bin";
    };
    compiler-rt = layOut "compiler-rt" [ "out" ] ''
      mkdir $out/lib/linux
      ln -s ${llvmRoot}/lib/clang/22/lib/linux/*-x86_64.* $out/lib/linux
    '';
    openmp = layOut "openmp" [ "out" ] ''
      ln -s ${llvmRoot}/lib/libomp.so $out/lib
      ln -s ${llvmRoot}/lib/clang/22/include/omp.h $out/include
    '';
  };

  callPackage = newScope (
    members
    // {
      inherit gcc-unwrapped glibc;
      bootstrapCompilers = [
        gcc-unwrapped.out
        (lib.getDev glibc)
      ];
    }
  );
  rocm-toolchain = callPackage ../../pkgs/rocm/llvm/toolchain.nix {
    gcc-prefix = callPackage ../../pkgs/rocm/llvm/gcc-prefix.nix { };
  };
in
members
// {
  inherit rocm-toolchain;
  system = { inherit gcc-unwrapped glibc; };
  clang = rocm-toolchain;
  rocmClangStdenv = overrideCC stdenv rocm-toolchain;
}
