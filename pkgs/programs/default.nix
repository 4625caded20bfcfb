# `.#<gpu>.<program>`: programs for one GPU, on AMD's binaries unless the attribute ends in `-from-source`.
pkgs: gpu:
let
  rocmPackages = pkgs.rocmPackages_10-bin.${gpu};
  fromSource = pkgs.rocmPackages_10.${gpu};
  inherit (rocmPackages) sdk;
  llamaCppOn = import ./llama-cpp pkgs sdk;
  selftestOf = rocmPackages: pkgs.callPackage ./selftest { inherit rocmPackages sdk; };
  pytorch = pkgs.callPackage ./pytorch { inherit gpu rocmPackages; };
in
{
  inherit pytorch;
  llama-cpp = llamaCppOn rocmPackages;
  llama-cpp-from-source = llamaCppOn fromSource;
  selftest = selftestOf rocmPackages;
  selftest-from-source = selftestOf fromSource;
  ollama = import ./ollama/on-binaries.nix pkgs rocmPackages pkgs.ollama-rocm;
  kyojin =
    if gpu == "gfx1151" then
      pkgs.callPackage ./kyojin/on-binaries.nix {
        inherit pytorch;
        source = pkgs.rocmPackages_10.sources.kyojin;
      }
    else
      throw "Kyojin runs only on Strix Halo, as `gfx1151.kyojin`. For ${gpu}, take `${gpu}.llama-cpp`.";
}
