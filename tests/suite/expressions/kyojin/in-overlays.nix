{ pkgs, flake }:
let
  # A nixpkgs whose packages are all other than those of the flake's input.
  host = import pkgs.path { overlays = [ (_: prev: { python3 = prev.python312; }) ]; };
in
{
  flake = flake.packages.x86_64-linux.kyojin.drvPath;
  overlays = map (name: (host.extend flake.overlays.${name}).kyojin.drvPath) [
    "default"
    "rocm10"
    "rocm10-gfx1151"
    "rocm10-bin-gfx1151"
  ];
}
