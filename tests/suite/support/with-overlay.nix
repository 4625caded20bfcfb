# Strict nixpkgs with the overlay of the flake at `root`.
{ nixpkgs, root }:
rec {
  pkgs = import nixpkgs {
    config.allowAliases = false;
    overlays = [ (import (root + "/nix/overlay.nix")) ];
  };
  inherit (pkgs) lib;
  rocm = pkgs.rocmPackages_10;
}
