# The programs that can be built on AMD's binaries and on the source scope alike. `sdk` is AMD's, for its emulator.
pkgs: sdk: rocmPackages:
let
  # ggml calls nothing of rocSOLVER, which with rocSPARSE and rocPRIM would take hours to build.
  forGgml =
    if rocmPackages ? sdk then
      rocmPackages
    else
      rocmPackages // { hipblas = rocmPackages.hipblas.override { withSolver = false; }; };
  onRocm = program: import ./${program}/on-rocm.nix pkgs;
  withRocm =
    program:
    (onRocm program pkgs.${program}).override {
      rocmPackages = forGgml;
      rocmSupport = true;
    };
in
{
  llama-cpp = import ./llama-cpp/with-selftest.nix pkgs sdk rocmPackages (withRocm "llama-cpp");
  ollama = (onRocm "ollama" pkgs.ollama-rocm).override { inherit rocmPackages; };
  selftest = pkgs.callPackage ./selftest { inherit rocmPackages sdk; };
  stable-diffusion-cpp = withRocm "stable-diffusion-cpp";
  whisper-cpp = withRocm "whisper-cpp";
}
