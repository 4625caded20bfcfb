# An overlay that also puts AMD's binaries in place of `rocmPackages`. `gpus` is a GPU, an archive, or a list of GPUs.
#
#   overlays = [ (import ./nix/overlays/replace-rocm-bin.nix "gfx1151") ];
gpus: final: prev:
let
  rocm =
    if builtins.isList gpus then
      import ../../pkgs/rocm-bin/for-gpus.nix final.lib final.rocmPackages_10-bin gpus
    else
      final.rocmPackages_10-bin.${gpus};
in
import ./replacing.nix rocm final prev // { rocm-sdk = import ./sdk-of.nix rocm; }
