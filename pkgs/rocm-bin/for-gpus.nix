# The scope of `release` for a list of GPUs. One GPU's is taken by its attribute, which an overlay may have changed.
lib: release: words:
let
  inherit (import ../../nix/lib/binary-gpus.nix lib words) gpus;
in
if lib.length gpus == 1 && release ? ${lib.head gpus} then
  release.${lib.head gpus}
else
  release.forGpuTargets words
