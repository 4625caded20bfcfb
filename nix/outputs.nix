# The flake's outputs.
{ nixpkgs, ... }:
let
  system = "x86_64-linux";
  overlay = import ./overlay.nix;
  pkgs = import nixpkgs {
    inherit system;
    overlays = [ overlay ];
  };
  inherit (pkgs) lib rocm-scope rocmPackages_10;

  # With many targets, rocblas_base is the one enormous build that the shards replace.
  buildable =
    scope:
    lib.filterAttrs (_: lib.isDerivation) (
      removeAttrs scope [
        "rocblas_base"
        "rocmClangStdenv"
        "stdenv"
      ]
    );

  app = package: program: description: {
    type = "app";
    program = lib.getExe' package program;
    meta = { inherit description; };
  };
in
{
  overlays.default = overlay;

  legacyPackages.${system} = { inherit rocmPackages_10; };

  packages.${system} = buildable rocmPackages_10 // {
    inherit rocm-scope;
    default = rocm-scope;
  };

  apps.${system} = rec {
    default = rocm-scope;
    rocm-scope = app pkgs.rocm-scope "rocm-scope" pkgs.rocm-scope.meta.description;
  };

  devShells.${system}.default = pkgs.mkShell {
    packages = with pkgs; [
      cargo
      clippy
      deadnix
      git
      nixfmt-rs
      rustc
      rustfmt
    ];
  };

  checks.${system} = {
    inherit rocm-scope;
    rocblas = pkgs.callPackage ./verify-rocblas.nix { inherit (rocmPackages_10) rocblas; };
    generated-files =
      pkgs.runCommand "generated-files-are-current" { nativeBuildInputs = [ rocm-scope ]; }
        ''
          rocm-scope generate --check --scope ${../pkgs/rocm}
          touch "$out"
        '';
  };

  hydraJobs = import ./hydra-jobs.nix {
    inherit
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
