# The flake's outputs.
{ nixpkgs, nixpkgs-torch211, ... }:
let
  system = "x86_64-linux";
  overlay = import ./overlay.nix;
  withOverlay =
    input:
    import input {
      inherit system;
      overlays = [ overlay ];
    };
  pkgs = withOverlay nixpkgs;
  inherit (pkgs)
    lib
    rocm-scope
    rocm-sdk
    rocmPackages_10
    ;

  torchPkgs = withOverlay nixpkgs-torch211;
  inherit (torchPkgs) kyojin;
  kyojin-sdk-jit = kyojin.override { jitSdk = torchPkgs.rocm-sdk; };
  # On the user's nixpkgs, Kyojin would get another torch, and under a `rocm10` overlay one that no cache has.
  withOurKyojin =
    overlay: final: prev:
    overlay final prev // { inherit kyojin; };
  doctorPackage = pkgs.callPackage ../pkgs/programs/doctor { };

  buildable =
    scope: lib.genAttrs (import ./lib/package-names.nix lib).buildable (name: scope.${name});

  # The scope's `gpuScopeNames`, from its data: whoever takes only an overlay fetches no nixpkgs of ours.
  gpuTable = import ./lib/gpu-table.nix;
  inherit (builtins.fromTOML (builtins.readFile ../pkgs/rocm/scope.toml)) gpus;
  gpuScopeNames =
    gpus.targets
    ++ gpuTable.scopeGpus
    ++ builtins.attrNames (gpuTable.scopeFamilies // gpus.families or { });
  replacing = scope: {
    name = "rocm10-${scope}";
    value = import ./overlays/replace-rocm.nix scope;
  };
  replacingWithBinaries = gpu: {
    name = "rocm10-bin-${gpu}";
    value = import ./overlays/replace-rocm-bin.nix gpu;
  };
  programsByGpu = pkgs.rocmPrograms;
  programs = {
    inherit kyojin;
    llama-cpp-gfx1151 = programsByGpu.gfx1151.llama-cpp-from-source;
  };

  app = package: program: description: {
    type = "app";
    program = lib.getExe' package program;
    meta = { inherit description; };
  };
in
{
  overlays = builtins.mapAttrs (_: withOurKyojin) (
    {
      default = overlay;
      rocm10 = import ./overlays/replace-rocm.nix null;
    }
    // builtins.listToAttrs (map replacing gpuScopeNames)
    // builtins.listToAttrs (map replacingWithBinaries gpuTable.scopeGpus)
  );

  nixosModules.default = import ./nixos { inherit kyojin; };

  # An unpinned package throws, which `packages` does not allow.
  legacyPackages.${system} = {
    inherit rocmPackages_10;
    inherit (rocmPackages_10) mivisionx;
    runWithoutGpu = pkgs.callPackage ../pkgs/programs/fake-gpu/run.nix { };
  }
  // import ../pkgs/rocm-bin/releases.nix pkgs
  // programsByGpu;

  packages.${system} =
    buildable rocmPackages_10
    // programs
    // {
      inherit kyojin-sdk-jit rocm-scope rocm-sdk;
      doctor = doctorPackage;
      without-gpu = pkgs.callPackage ../pkgs/programs/fake-gpu { };
      default = rocm-scope;
      patched-sources = import ./patched-sources.nix {
        inherit pkgs;
        scope = rocmPackages_10;
      };
    };

  apps.${system} = rec {
    default = rocm-scope;
    rocm-scope = app pkgs.rocm-scope "rocm-scope" pkgs.rocm-scope.meta.description;
    doctor = app doctorPackage "rocm-doctor" "Says what this host has and lacks, and what to run";
    kyojin-check = app kyojin "kyojin-check" "Compiles Kyojin's kernels, and with --gpu loads them";
    kyojin-doctor = app kyojin.doctor "kyojin-doctor" "Says what this host lacks to run Kyojin";
    kyojin-serve = app kyojin "kyojin-serve" "Starts any of Kyojin's servers, by name";
    kyojin-serve-glm = app kyojin "kyojin-serve-glm" "Serves a GLM model";
    kyojin-serve-mimo = app kyojin "kyojin-serve-mimo" "Serves a MiMo model";
    kyojin-serve-qwen = app kyojin "kyojin-serve-qwen" "Serves a Qwen model";
  };

  templates = rec {
    default = hip;
    hip = {
      path = ../templates/hip;
      description = "A small HIP program, built with AMD's SDK";
      welcomeText = ''
        # Two steps before it builds

        Name your GPUs in `flake.nix`, as in `gpus = [ "gfx1201" ];`. rocm-scope's doctor prints their names.
        Then say where you got rocm-scope, as a flake's URL or an absolute path:

            nix flake lock --override-input rocm-scope URL-OR-PATH
            nix build

        To keep that through `nix flake update`, write it in `flake.nix` instead.
      '';
    };
  };

  devShells.${system} = {
    sdk = pkgs.mkShell {
      packages = [
        pkgs.cmake
        pkgs.ninja
        rocm-sdk
      ];
    };
    default = pkgs.mkShell {
      packages = with pkgs; [
        cargo
        clippy
        deadnix
        mypy
        python3Packages.flake8
        git
        nixfmt-rs
        rustc
        rustfmt
      ];
    };
  };

  checks.${system} = {
    inherit rocm-scope;
    kyojin-kernels = kyojin.tests.kernels;
    rocblas = pkgs.callPackage ./build-support/verify-rocblas.nix {
      inherit (rocmPackages_10) rocblas;
    };
    nix-unit-tests =
      pkgs.runCommand "nix-unit-tests" { failed = builtins.toJSON (import ./tests.nix lib); }
        ''
          echo "$failed" | tee "$out"
          test "$failed" = []
        '';
    generated-files =
      pkgs.runCommand "generated-files-are-current" { nativeBuildInputs = [ rocm-scope ]; }
        ''
          rocm-scope generate --check --scope ${../pkgs/rocm}
          touch "$out"
        '';
  };

  hydraJobs = import ./hydra-jobs.nix {
    inherit
      programs
      programsByGpu
      lib
      system
      buildable
      rocmPackages_10
      ;
  };

  formatter.${system} = pkgs.writeShellScriptBin "format-nix" ''
    ${lib.getExe pkgs.gitMinimal} ls-files -z -- "''${@:-.}" | grep -z '\.nix$' | xargs -0 -r ${lib.getExe pkgs.nixfmt-rs}
  '';
}
