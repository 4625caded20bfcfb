# Scripts for nixpkgs' cached Python, so that a host can be checked before anything is downloaded or compiled.
{
  lib,
  python3,
  writeShellScriptBin,
  forKyojin ? false,
}:
let
  files = import ../../../nix/build-support/python-scripts.nix lib [ ./. ];
  name = if forKyojin then "kyojin-doctor" else "rocm-doctor";
in
writeShellScriptBin name ''
  exec ${python3.interpreter} -B -E -s ${files}/programs/doctor/doctor.py ${lib.optionalString forKyojin "--kyojin"} "$@"
''
