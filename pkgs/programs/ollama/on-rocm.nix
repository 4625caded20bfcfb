# On AMD's binaries, hipBLAS's setup hook also keeps ollama from copying the libraries.
pkgs:
let
  inherit (pkgs) lib;
  inherit ((import ../../../nix/lib/gpu-table.nix).families) igpu-all;
in
import ../adapt.nix pkgs {
  # Its other commands are clients.
  computesIf = "[[ \${1-} == serve || \${1-} == start ]]";
  arguments =
    { rocmPackages, ... }:
    {
      rocmPackages =
        import ../../../nix/overlays/named-as-rocm72.nix rocmPackages
        // lib.optionalAttrs (rocmPackages ? sdk) {
          # As for llama.cpp, only the kernels need AMD's compiler.
          inherit (pkgs) stdenv;
          # The recipe lists it and ollama does not use it. It would be built from source.
          rocm-smi = rocmPackages.clr;
        };
    };
  # ollama drops every integrated GPU but gfx1151 unless it is told otherwise, and then runs on the CPU.
  # Whoever chooses such a GPU wants to use it.
  attrs =
    { rocmPackages, ... }:
    old:
    lib.optionalAttrs (lib.intersectLists igpu-all rocmPackages.clr.localGpuTargets or [ ] != [ ]) {
      postFixup = old.postFixup or "" + ''
        wrapProgram "$out/bin/ollama" --set-default OLLAMA_IGPU_ENABLE 1
      '';
    };
}
