# `.#<gpu>.<program>`: programs for one GPU, on AMD's binaries unless the name says otherwise.
pkgs: gpu:
let
  rocmPackages = pkgs.rocmPackages_10-bin.${gpu};
  llamaCppOn =
    rocmPackages:
    pkgs.llama-cpp.override {
      inherit rocmPackages;
      rocmSupport = true;
    };
  pytorch = pkgs.callPackage ../pkgs/pytorch-bin { inherit gpu rocmPackages; };
in
{
  inherit pytorch;
  llama-cpp = llamaCppOn rocmPackages;
  llama-cpp-from-source = llamaCppOn pkgs.rocmPackages_10.${gpu};
  ollama = import ./ollama-on-binaries.nix pkgs rocmPackages pkgs.ollama-rocm;
  kyojin =
    if gpu == "gfx1151" then
      pkgs.callPackage ../pkgs/kyojin/on-binaries.nix {
        inherit pytorch;
        source = pkgs.rocmPackages_10.sources.kyojin;
      }
    else
      throw "Kyojin runs only on Strix Halo, as `gfx1151.kyojin`. For ${gpu}, take `${gpu}.llama-cpp`.";
}
