{ onSource, flake }:
with onSource;
map (package: package.drvPath) [
  llama-cpp-rocm
  python3Packages.torchWithRocm
  ollama-rocm
  flake.packages.x86_64-linux.llama-cpp-gfx1151
]
