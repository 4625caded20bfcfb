{
  description = "A HIP program, built with AMD's ROCm SDK";

  # Write here where you got rocm-scope, or run: nix flake lock --override-input rocm-scope URL-OR-PATH
  inputs.rocm-scope.url = "flake:rocm-scope";
  inputs.nixpkgs.follows = "rocm-scope/nixpkgs";

  outputs =
    { nixpkgs, rocm-scope, ... }:
    let
      # Write your GPUs here, such as [ "gfx1201" ]. rocm-scope's doctor prints their names.
      gpus = [ ];

      system = "x86_64-linux";
      pkgs = import nixpkgs {
        inherit system;
        overlays = [ rocm-scope.overlays.default ];
      };
      named =
        if gpus == [ ] then
          throw ''Name your GPUs in flake.nix, as in `gpus = [ "gfx1201" ];`. rocm-scope's doctor prints their names.''
        else
          gpus;
      rocm = pkgs.rocmPackages_10-bin.forGpuTargets named;
    in
    {
      packages.${system}.default = pkgs.callPackage ./package.nix {
        rocm-sdk = rocm.sdk;
        gpus = rocm.clr.localGpuTargets;
      };
      devShells.${system}.default = (rocm-scope.legacyPackages.${system}.forGpuTargets named).shell;
    };
}
