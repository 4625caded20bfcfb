# ollama drops every integrated GPU but gfx1151 unless it is told otherwise, and then runs on the CPU.
# Whoever chooses such a GPU for `scope` wants to use it.
lib: scope: ollama:
let
  chosen = scope.clr.localGpuTargets or [ ];
  hasIntegratedGpu =
    lib.intersectLists (import ../../../nix/lib/gpu-table.nix).families.igpu-all chosen != [ ];
in
ollama.overrideAttrs (
  old:
  lib.optionalAttrs (old.env or { } ? ROCM_PATH && hasIntegratedGpu) {
    postFixup = old.postFixup or "" + ''
      wrapProgram "$out/bin/ollama" --set-default OLLAMA_IGPU_ENABLE 1
    '';
  }
)
