# What a scope sees of nixpkgs, on x86_64-linux with the default configuration.
let
  lib = import ./lib.nix;
  builders = import ./builders.nix lib;
  inherit (builders) languageBuilder mkDerivation;

  nixpkgs = __outside "it comes from nixpkgs" null;
  callPackageAmong = available: extra: lib.callPackageWith (available // extra);

  platform = nixpkgs // {
    system = "x86_64-linux";
    config = "x86_64-unknown-linux-gnu";
    parsed = nixpkgs // {
      cpu = nixpkgs // {
        name = "x86_64";
      };
      kernel = nixpkgs // {
        name = "linux";
      };
    };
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
      directories = {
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
              sourceRoot = "source/${directories.${pname} or pname}";
              patches = [ (__outside "nixpkgs adds patches of its own" null) ];
              passthru = { inherit (arguments) monorepoSrc; };
            }
          )
        ) (nixpkgs // { });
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
  ) (nixpkgs // { inherit (nixpkgs) version monorepoSrc; });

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
      inherit (builders) applyPatches runCommand;
      fetchpatch = builders.fetchpatch 1;
      fetchpatch2 = builders.fetchpatch 2;
      inherit (lib) recurseIntoAttrs;
      path = __outside "the recipe is a file of nixpkgs" null;
      config = nixpkgs // {
        allowAliases = true;
      };
      newScope = callPackageAmong pkgs;
      callPackage = pkgs.newScope { };
      inherit (lib) makeScope;
      makeScopeWithSplicing = lib.makeScopeWithSplicing null pkgs.newScope;
      makeScopeWithSplicing' = lib.makeScopeWithSplicing' { inherit (pkgs) newScope; };
      stdenv = builders.stdenvWith platform nixpkgs.cc;
      stdenvNoCC = builders.stdenvWith platform null;
      overrideCC = _: builders.stdenvWith platform;
      runCommandLocal = builders.runCommand;
      symlinkJoin = builders.join;
      buildEnv = builders.join;
      python3 = nixpkgs // {
        pkgs = python3Packages;
      };
    };

  # What an overlay adds. If a single scope is among that, its members come too.
  applyOverlay =
    overlay:
    let
      final =
        pkgs
        // __known added
        // {
          pkgs = final;
          newScope = callPackageAmong final;
          callPackage = final.newScope { };
        };
      added = overlay final (pkgs // { inherit (final) callPackage newScope; });
      scopes = builtins.filter (name: __known added.${name} ? overrideScope) (
        builtins.attrNames (__known added)
      );
    in
    if builtins.length scopes == 1 then
      removeAttrs added scopes // __known added.${builtins.head scopes}
    else
      added;
in
{
  callScope =
    file:
    let
      value = import file;
      isOverlay =
        builtins.isFunction value && builtins.functionArgs value == { } && builtins.isFunction (value { });
    in
    if isOverlay then applyOverlay value else pkgs.callPackage file { };

  # A recipe's attributes, where its builder is unknown.
  finalAttrsOf = recipe: lib.fix (attrs: recipe (nixpkgs // attrs));

  # These stand in for the attribute of that name in an unknown set. Each takes that unknown attribute first.
  inherit languageBuilder;
  mkDerivation = builders.unknownMkDerivation;
  newScope = _: pkgs.newScope;
  overrideAttrs = original: (mkDerivation (original // { })).overrideAttrs;
  overrideScope = original: (lib.makeScope pkgs.newScope (_: original // { })).overrideScope;
}
