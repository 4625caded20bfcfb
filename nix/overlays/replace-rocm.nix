# An overlay that also puts ROCm 10 in place of `rocmPackages`. `scope` is a GPU or a family,
# a list of those, or null for all.
#
#   overlays = [ (import ./nix/overlays/replace-rocm.nix "gfx1151") ];
scope: final: prev:
let
  rocm =
    if scope == null then
      final.rocmPackages_10
    else if builtins.isList scope then
      final.rocmPackages_10.forGpuTargets scope
    else
      final.rocmPackages_10.${scope};
in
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
