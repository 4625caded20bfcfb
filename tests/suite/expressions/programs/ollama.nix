# Those of some ollamas that are told to use integrated GPUs.
{
  lib,
  pkgs,
  flake,
}:
let
  ours = flake.legacyPackages.x86_64-linux;
  under = name: pkgs.extend flake.overlays.${name};
in
lib.attrNames (
  lib.filterAttrs (_: ollama: lib.hasInfix "--set-default OLLAMA_IGPU_ENABLE 1" ollama.postFixup) {
    gfx1100 = ours.gfx1100.ollama;
    gfx1103 = ours.gfx1103.ollama;
    "binaries' overlay for gfx1150" = (under "rocm10-bin-gfx1150").ollama-rocm;
    "source overlay for gfx1103" = (under "rocm10-gfx1103").ollama-rocm;
    "source overlay for all" = (under "rocm10").ollama-rocm;
    "for the CPU" = (under "rocm10-bin-gfx1150").ollama;
  }
)
