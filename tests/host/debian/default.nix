# nixpkgs for builds in Nix's sandbox with no binary cache: its own stdenv, wrappers and setup hooks
# around Debian's programs and libraries. run.py mounts two directories, in which no compiler or cmake looks:
#
#   /debian        Debian's programs, and no header or linkable library but the compiler's own
#   /debian-whole  all of it, from which each library is copied into a package
{ nixpkgs, overlays }:
import nixpkgs {
  stdenvStages = import ./stdenv.nix nixpkgs (
    [
      (import ./tools.nix)
      (import ./libraries.nix)
      (import ./python.nix)
    ]
    ++ overlays
  );
  config.allowAliases = false;
}
