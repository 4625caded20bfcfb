# A scope's packages up to their patch phases, with local files in the place of downloads.
{
  importNixpkgs,
  scope,
  source,
  downloads,
}:
let
  pkgs = importNixpkgs { };
  inherit (pkgs) lib;

  # Not fixed-output, since no hash is known before fetchpatch's script has run.
  fetchurl =
    { url, postFetch, ... }@args:
    pkgs.runCommand "fetched.patch" { inherit (args) nativeBuildInputs; } ''
      install -m644 ${downloads + "/${baseNameOf url}"} "$out"
      ${postFetch}
    '';
  standIns = {
    fetchFromGitHub =
      _:
      builtins.path {
        name = "source";
        path = source;
        filter = path: _: baseNameOf path != ".git";
      };
    fetchpatch2 = import (pkgs.path + "/pkgs/build-support/fetchpatch") {
      inherit lib fetchurl;
      patchutils = pkgs.hostTool "patchutils" [ "lsdiff" "filterdiff" "interdiff" ] { };
    };
    stdenv.mkDerivation =
      attrs:
      (pkgs.stdenvNoCC.mkDerivation attrs).overrideAttrs {
        phases = [
          "unpackPhase"
          "patchPhase"
          "installPhase"
        ];
        installPhase = ''touch "$out"'';
      };
  };
  packages = import scope {
    inherit lib;
    newScope = more: pkgs.newScope (standIns // more);
  };
in
lib.filterAttrs (_: lib.isDerivation) packages
