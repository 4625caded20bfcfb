# nixpkgs whose stdenv builds with the host's programs, so that real builds need no binary cache.
# The sandbox must be off.
{
  nixpkgs,
  overlays ? [ ],
}:
import nixpkgs {
  config.allowAliases = false;
  # The third stage would download and build patchelf and xz.
  stdenvStages =
    {
      lib,
      localSystem,
      crossSystem,
      config,
      overlays,
      ...
    }:
    let
      native = import (nixpkgs + "/pkgs/stdenv/native") {
        inherit
          lib
          localSystem
          crossSystem
          config
          overlays
          ;
      };
    in
    lib.take 2 native;
  overlays = [ (import ./host-tools.nix) ] ++ overlays;
}
