{
  lib,
  pkgs,
  flake,
}:
let
  ours = flake.legacyPackages.x86_64-linux;
  hook = "${../../../../pkgs/rocm/hipblas/setup-hook.sh}";
  hasHook =
    program:
    lib.any (
      input:
      toString input.setupHook or "" == toString ../../../../pkgs/rocm/hipblas/setup-hook.sh
      || lib.hasInfix (builtins.unsafeDiscardStringContext hook) input.buildCommand or ""
    ) program.buildInputs;
  byHand =
    package: rocmPackages:
    package.override {
      inherit rocmPackages;
      rocmSupport = true;
    };
in
{
  mainPrograms = lib.unique (
    map (package: package.meta.mainProgram) [
      ours.gfx1201.llama-cpp
      ours.gfx906.llama-cpp-from-source
      (ours.gfx1201.llama-cpp.override { rpcSupport = true; })
      flake.packages.x86_64-linux.llama-cpp-gfx1151
    ]
  );
  lackingTheHook = lib.attrNames (
    lib.filterAttrs (_: program: !hasHook program) {
      inherit (ours.gfx1150) llama-cpp llama-cpp-from-source ollama;
      # As the manual does it with `hardware.rocm.packages`.
      by-hand = byHand pkgs.llama-cpp ours.rocmPackages_10-bin.gfx1151;
      whisper-cpp = byHand pkgs.whisper-cpp ours.rocmPackages_10.gfx1151;
    }
  );
}
