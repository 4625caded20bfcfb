# `<gpu>.<program>` and `forGpuTargets`.
pkgs:
let
  forGpuTargets = import ./. pkgs;
in
pkgs.lib.genAttrs (import ../../nix/lib/gpu-table.nix).scopeGpus (gpu: forGpuTargets [ gpu ])
// {
  inherit forGpuTargets;
}
