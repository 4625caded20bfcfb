{ pkgs, flake }:
with pkgs.extend flake.overlays.rocm10-gfx1151;
map (package: package.drvPath) [
  llama-cpp-rocm
  python3Packages.torchWithRocm
  ollama-rocm
  flake.packages.x86_64-linux.llama-cpp-gfx1151
]
