# AMD's LLVM under the attributes of nixpkgs' `rocmPackages.llvm`.
{ pkgs, view }:
let
  inLlvm = map (file: "lib/llvm/${file}");
  llvmView =
    name: files: passthru:
    view name {
      inherit passthru;
      files = inLlvm files;
      layOut = ''ln -s "$root"/lib/llvm/* "$out"'';
    };
in
rec {
  llvm = llvmView "llvm" [ "bin/llvm-ar" "bin/llvm-objdump" ] { };
  lld = llvmView "lld" [ "bin/ld.lld" ] { };
  clang-unwrapped = llvmView "clang" [ "bin/clang" "bin/clang++" ] {
    isClang = true;
    isROCm = true;
    # The GPU's compiler refuses these.
    hardeningUnsupportedFlags = [
      "fortify3"
      "shadowstack"
      "stackclashprotection"
      "stackprotector"
      "zerocallusedregs"
    ];
  };
  openmp = view "openmp" {
    files = inLlvm [
      "lib/libomp.so"
      "lib/clang/*/include/omp.h"
    ];
    # The header alone, since its directory has clang's own stddef.h.
    layOut = ''
      mkdir "$out/include"
      ln -s "$root"/lib/llvm/lib/clang/*/include/omp.h "$out/include"
      ln -s "$root/lib/llvm/lib" "$out"
    '';
  };

  # nixpkgs' own: AMD's lack some, such as readelf, and only the host's code goes through them.
  inherit (pkgs.stdenv.cc) bintools;
  clang = pkgs.stdenv.cc.override {
    name = "rocm-clang-wrapper";
    cc = clang-unwrapped;
    isClang = true;
    isGNU = false;
    # The SDK's own settings point at GCC's libraries.
    gccForLibs = null;
    extraBuildCommands = ''
      # clang reads those settings by itself only for its own spelling of the triple.
      echo --config=${clang-unwrapped}/bin/nix.cfg >>"$out/nix-support/cc-cflags"
      # The wrapped linker gives a program the run paths of its inputs.
      echo --start-no-unused-arguments --ld-path=${bintools}/bin/ld --end-no-unused-arguments >>"$out/nix-support/cc-cflags"
      # A later nixpkgs sets it, and the GPU's compiler refuses it.
      sed -i 's/-mtls-dialect=[a-z0-9]*//' "$out"/nix-support/{cc-cflags*,*.sh}
    '';
  };
  rocm-toolchain = clang;
  rocmClangStdenv = pkgs.overrideCC pkgs.stdenv clang;
}
