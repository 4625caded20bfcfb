{
  description = "A HIP program, built with the pinned ROCm SDK";

  # Write here where you got rocm-scope, or run: nix flake lock --override-input rocm-scope URL-OR-PATH
  inputs.rocm-scope.url = "flake:rocm-scope";
  inputs.nixpkgs.follows = "rocm-scope/nixpkgs";

  outputs =
    { nixpkgs, rocm-scope, ... }:
    let
      system = "x86_64-linux";
      pkgs = import nixpkgs {
        inherit system;
        overlays = [ rocm-scope.overlays.default ];
      };
    in
    {
      # `nix develop` gives a shell with the same tools.
      packages.${system}.default = pkgs.callPackage ./package.nix { };
    };
}
