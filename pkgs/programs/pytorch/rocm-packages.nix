# AMD's binaries of the release that torch was built with, for its GPUs. Extensions are compiled with these.
{
  lib,
  pkgs,
  pins,
}:
let
  release = lib.versions.majorMinor pins.rocmVersion;
  attribute = "rocmPackages_${lib.replaceStrings [ "." ] [ "_" ] release}-bin";
  ofManifest = import ../../rocm-bin {
    inherit pkgs release;
    manifestFile = pins.manifest;
    multiarchServesAll = true;
  };
  scopes =
    # The short name first, since that is the one which overlays change.
    if pkgs.rocmPackages_10-bin.release == release then
      pkgs.rocmPackages_10-bin
    else if pkgs ? ${attribute} then
      pkgs.${attribute}
    else if pins.hasTarballs then
      ofManifest
    else
      throw ''
        Nothing can be compiled for torch ${pins.versionOf "torch"}: no archive of ROCm ${release} is pinned, and one process cannot use two releases.
        In rocm-scope's checkout, run: rocm-scope update binaries --target ${lib.concatStringsSep "," pins.targets} --to ${pins.rocmVersion}'';
in
import ../../rocm-bin/for-gpus.nix lib scopes pins.targets
