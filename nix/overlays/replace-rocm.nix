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
import ./replacing.nix rocm final prev
// {
  rocm-sdk =
    if rocm.clr ? localGpuTargets then
      import ./sdk-of.nix (
        import ../../pkgs/rocm-bin/for-gpus.nix final.lib final.rocmPackages_10-bin rocm.clr.localGpuTargets
      )
    else
      (import ../overlay.nix final prev).rocm-sdk;
}
