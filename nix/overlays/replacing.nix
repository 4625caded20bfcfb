# The flake's overlay, with `rocm` in place of `rocmPackages`.
rocm: final: prev:
import ../overlay.nix final prev
// import ./consumers.nix final prev
// {
  rocmPackages = rocm // {
    aotriton = import ./aotriton-for-torch.nix {
      inherit (final) lib;
      inherit (rocm) aotriton;
      torchVersion = final.python3Packages.torch.version;
    };
    # It lists the jobs of nixpkgs' own release, and holds no package.
    inherit (prev.rocmPackages) meta;
  };
}
