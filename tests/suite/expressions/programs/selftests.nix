# The steps that some self-tests run on their GPU.
{ lib, flake }:
let
  ours = flake.legacyPackages.x86_64-linux;
  stepsOf =
    selftest:
    builtins.seq selftest.drvPath (
      lib.catAttrs "name" (lib.filter (step: step.gpus or null != [ ]) selftest.steps)
    );
  shipped = lib.concatLists (lib.attrValues (import ../../../../nix/lib/gpu-table.nix).tarballs);
in
lib.genAttrs shipped (gpu: stepsOf ours.${gpu}.selftest)
// {
  "source gfx1151" = stepsOf ours.gfx1151.selftest-from-source;
  # AMD has no SDK for it.
  "source gfx906" = stepsOf ours.gfx906.selftest-from-source;
  llama-cpp = stepsOf ours.gfx1201.llama-cpp.selftest;
  pytorch = stepsOf ours.gfx1151.pytorch.selftest;
}
