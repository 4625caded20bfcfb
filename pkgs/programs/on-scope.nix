# The programs that can be built on AMD's binaries and on the source scope alike. `sdk` is AMD's, for its emulator.
pkgs: sdk: rocmPackages:
let
  onRocm = program: import ./${program}/on-rocm.nix pkgs;
  withRocm =
    program:
    (onRocm program pkgs.${program}).override {
      inherit rocmPackages;
      rocmSupport = true;
    };
in
{
  llama-cpp = import ./llama-cpp pkgs sdk rocmPackages;
  ollama = (onRocm "ollama" pkgs.ollama-rocm).override { inherit rocmPackages; };
  selftest = pkgs.callPackage ./selftest { inherit rocmPackages sdk; };
  stable-diffusion-cpp = withRocm "stable-diffusion-cpp";
  whisper-cpp = withRocm "whisper-cpp";
}
