# A package for each entry of scripts.nix, which is a postPatch or a set of phases.
{
  lib,
  stdenv,
  fetchFromGitHub,
  bash,
}:
let
  common = {
    version = "7.2.3";
    src = fetchFromGitHub {
      owner = "ROCm";
      repo = "tool";
      rev = "rocm-7.2.3";
      hash = "sha256-mAmrNbydLuuoIz7FVs52fC/NDQXXntfKm02tz0IP0s4=";
    };
  };
  phasesOf = entry: if lib.isString entry then { postPatch = entry; } else entry;
  scripts = lib.toFunction (import ./scripts.nix) { inherit bash; };
in
lib.mapAttrs (
  pname: entry: stdenv.mkDerivation (common // { inherit pname; } // phasesOf entry)
) scripts
