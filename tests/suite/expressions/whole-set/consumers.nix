{ onSource, flake }:
with onSource;
map (package: package.drvPath) [
  # The flake's own does without rocSOLVER.
  (llama-cpp.override {
    rocmSupport = true;
    rocmPackages = rocmPackages // {
      hipblas = rocmPackages.hipblas.override { withSolver = false; };
    };
  })
  python3Packages.torchWithRocm
  ollama-rocm
  flake.packages.x86_64-linux.llama-cpp-gfx1151
]
