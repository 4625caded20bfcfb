# An overlay that also puts AMD's binaries for one GPU, or one archive, in place of `rocmPackages`.
#
#   overlays = [ (import ./nix/overlays/replace-rocm-bin.nix "gfx1151") ];
gpu: final: prev:
let
  onBinaries = import ../../pkgs/programs/ollama/on-binaries.nix final final.rocmPackages;
in
import ../overlay.nix final prev
// import ./consumers.nix final prev
// {
  rocmPackages = final.rocmPackages_10-bin.${gpu} // {
    # It lists the jobs of nixpkgs' own release, and holds no package.
    inherit (prev.rocmPackages) meta;
  };
  ollama = onBinaries prev.ollama;
  ollama-rocm = onBinaries prev.ollama-rocm;
}
