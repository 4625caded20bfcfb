# `.#<gpu>.<program>`: programs for one GPU, on AMD's binaries.
pkgs: gpu:
let
  rocmPackages = pkgs.rocmPackages_10-bin.${gpu};
in
{
  llama-cpp = pkgs.llama-cpp.override {
    inherit rocmPackages;
    rocmSupport = true;
  };
  ollama = import ./ollama-on-binaries.nix pkgs rocmPackages pkgs.ollama-rocm;
  pytorch = pkgs.callPackage ../pkgs/pytorch-bin { inherit gpu rocmPackages; };
}
