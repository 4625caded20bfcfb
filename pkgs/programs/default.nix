# `.#<gpu>.<program>` and `forGpuTargets`: programs for a list of GPUs, on AMD's binaries unless the attribute ends in `-from-source`.
pkgs: words:
let
  inherit (pkgs) lib;
  rocmPackages = import ../rocm-bin/for-gpus.nix lib pkgs.rocmPackages_10-bin words;
  fromSource =
    if lib.length words == 1 && pkgs.rocmPackages_10 ? ${lib.head words} then
      pkgs.rocmPackages_10.${lib.head words}
    else
      pkgs.rocmPackages_10.forGpuTargets words;
  inherit (import ../../nix/lib/binary-gpus.nix lib words) gpus;
  inherit (rocmPackages) sdk;

  onScope = import ./on-scope.nix pkgs sdk;
  withImage = import ./image/with-image.nix pkgs rocmPackages;
  # For a GPU that AMD ships nothing for, the scope throws and says so.
  forPython = recipe: builtins.seq rocmPackages (pkgs.callPackage recipe { inherit gpus; });
  prebuilt = onScope rocmPackages;
in
prebuilt
// {
  llama-cpp = withImage {
    command = [ "llama-server" ];
    port = 8080;
    variables = {
      LLAMA_ARG_HOST = "0.0.0.0";
      LLAMA_CACHE = "/data";
    };
  } prebuilt.llama-cpp;
  ollama = withImage {
    command = [ "ollama" ];
    arguments = [ "serve" ];
    port = 11434;
    variables.OLLAMA_HOST = "0.0.0.0";
  } prebuilt.ollama;
  llama-cpp-from-source = (onScope fromSource).llama-cpp;
  selftest-from-source = (onScope fromSource).selftest;
  shell = pkgs.callPackage ./shell { inherit rocmPackages; };

  pytorch = forPython ./pytorch;
  python-shell = forPython ./python-shell;
  kyojin =
    if lib.elem "gfx1151" gpus then
      withImage
        {
          command = [
            "kyojin-serve-qwen"
            "--host"
            "0.0.0.0"
          ];
          port = 8000;
          compiles = true;
        }
        (
          pkgs.callPackage ./kyojin/on-binaries.nix {
            pytorch = pkgs.callPackage ./pytorch {
              gpus = [ "gfx1151" ];
              manifest = with import ../rocm-bin/manifests.nix; fileOf current;
            };
            source = pkgs.rocmPackages_10.sources.kyojin;
          }
        )
    else
      throw "Kyojin runs only on Strix Halo, as `gfx1151.kyojin`. For ${toString gpus}, take `${lib.head gpus}.llama-cpp`.";
}
