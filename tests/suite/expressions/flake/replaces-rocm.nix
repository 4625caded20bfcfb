{
  lib,
  pkgs,
  rocm,
}:
let
  replaced = pkgs.extend (final: _: { rocmPackages = final.rocmPackages_10; });
  paths = import ./derivations.nix { inherit lib; };
in
paths replaced.rocmPackages == paths rocm
