# One of nixpkgs' ollamas, on a scope of AMD's binaries.
pkgs: scope: ollama:
let
  inherit (pkgs) lib;
  rocmPackages = import ../../../nix/overlays/named-as-rocm72.nix scope // {
    # As for llama.cpp, only the kernels need AMD's compiler.
    inherit (pkgs) stdenv;
    # The recipe lists it and ollama does not use it. AMD's archives may lack it.
    rocm-smi = scope.clr;
  };

  # A copy of a library has lost its kernel packs. The backend's run path leads to the originals.
  withoutCopies =
    old:
    lib.optionalAttrs (old.env or { } ? ROCM_PATH) {
      # These would put the SDK's nlohmann/json before that of llama.cpp, and have a flag that only clang knows.
      env = removeAttrs old.env [
        "CFLAGS"
        "CXXFLAGS"
      ];
      postPatch = old.postPatch or "" + ''
        substituteInPlace llama/server/CMakeLists.txt --replace-fail 'if(TARGET ggml-hip)' 'if(FALSE)'
      '';
      postInstall = old.postInstall or "" + ''
        if [[ -z $(find "$out/lib/ollama" -name 'libggml-hip.so*') ]]; then
          echo "ollama did not install its HIP backend, libggml-hip.so." >&2
          exit 1
        fi
        if find "$out/lib/ollama" -name 'libamdhip64*' -o -name 'libhipblas*' -o -name 'libroc*' | grep . >&2; then
          echo "ollama copied these libraries away from their kernel packs." >&2
          exit 1
        fi
      '';
    };
in
import ./on-integrated-gpus.nix lib scope (
  (ollama.override { inherit rocmPackages; }).overrideAttrs withoutCopies
)
