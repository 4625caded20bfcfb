# What a scope sees of nixpkgs, on x86_64-linux with the default configuration.
# The value of this file is the function that calls a scope's file.
let
  lib = import ./lib.nix;
  builders = import ./builders.nix lib;
  inherit (builders) mkDerivation;

  nixpkgs = __outside "it comes from nixpkgs" null;
  callPackageAmong = available: extra: lib.callPackageWith (available // extra);

  platform = nixpkgs // {
    system = "x86_64-linux";
    config = "x86_64-unknown-linux-gnu";
    parsed.cpu.name = "x86_64";
    isLinux = true;
    isUnix = true;
    isx86 = true;
    isx86_64 = true;
    is64bit = true;
    isAarch64 = false;
    isDarwin = false;
    isStatic = false;
    isMusl = false;
  };

  pythonBuilders = {
    buildPythonPackage = mkDerivation;
    buildPythonApplication = mkDerivation;
    toPythonModule = lib.id;
    toPythonApplication = lib.id;
  };
  python3Packages =
    nixpkgs
    // pythonBuilders
    // {
      newScope = callPackageAmong (pkgs // pythonBuilders);
      callPackage = python3Packages.newScope { };
    };

  # Each member of an LLVM set has the set's version and `monorepoSrc`, and is otherwise unknown.
  llvmPackages = lib.makeOverridable (
    arguments:
    let
      folders = {
        libllvm = "llvm";
        libclang = "clang";
        compiler-rt-libc = "compiler-rt";
        bintools = "";
      };
      member =
        pname:
        lib.makeOverridable (
          overrides:
          mkDerivation (
            nixpkgs
            // {
              inherit pname overrides;
              inherit (arguments) version;
              sourceRoot = "source/${folders.${pname} or pname}";
              patches = [ (__outside "nixpkgs adds patches of its own" null) ];
              passthru = { inherit (arguments) monorepoSrc; };
            }
          )
        ) { };
      members =
        self:
        nixpkgs
        // lib.genAttrs [
          "libllvm"
          "libclang"
          "lld"
          "bintools"
          "compiler-rt"
          "compiler-rt-libc"
          "libcxx"
          "clang"
          "openmp"
          "mlir"
        ] member
        // {
          llvm = self.libllvm;
          clang-unwrapped = self.libclang;
          inherit (pkgs) stdenv;
        };
    in
    lib.makeScope pkgs.newScope members
  ) { inherit (nixpkgs) version monorepoSrc; };

  pkgs =
    nixpkgs
    // lib.genAttrs [ "fetchFromGitHub" "fetchgit" "fetchurl" "fetchzip" ] builders.fetcher
    // builtins.listToAttrs (
      map (major: lib.nameValuePair "llvmPackages_${toString major}" llvmPackages) (lib.range 15 30)
    )
    // {
      inherit
        lib
        pkgs
        python3Packages
        llvmPackages
        ;
      inherit (builders) fetchpatch runCommand;
      fetchpatch2 = builders.fetchpatch;
      inherit (lib) recurseIntoAttrs;
      path = __outside "the recipe is a file of nixpkgs" null;
      config = nixpkgs // {
        allowAliases = true;
      };
      newScope = callPackageAmong pkgs;
      callPackage = pkgs.newScope { };
      stdenv = builders.stdenvWith platform nixpkgs.cc;
      stdenvNoCC = builders.stdenvWith platform null;
      overrideCC = _: builders.stdenvWith platform;
      runCommandLocal = builders.runCommand;
      symlinkJoin = mkDerivation;
      buildEnv = mkDerivation;
      python3 = nixpkgs // {
        pkgs = python3Packages;
      };
    };
in
file: pkgs.callPackage file { }
