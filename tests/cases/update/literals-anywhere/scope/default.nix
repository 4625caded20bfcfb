{
  lib,
  stdenv,
  fetchFromGitHub,
  fetchurl,
}:
let
  json = lib.importJSON ./pin.json;
  toml = lib.importTOML ./pin.toml;
  major = "7";
  minor = "2";
  prefix = "rocm";
  package =
    version: source:
    stdenv.mkDerivation {
      pname = "p";
      inherit version;
      src = fetchFromGitHub (
        {
          owner = "ROCm";
          repo = "r";
        }
        // source
      );
    };
in
{
  json = package json.version {
    tag = "rocm-${json.version}";
    inherit (json) hash;
  };
  toml = package (lib.last (lib.splitString "-" toml.tag)) toml;
  apart = package "7.2" {
    rev = "refs/tags/rocm-7.2";
    sha256 = "";
  };
  parts = package "${major}.${minor}" {
    tag = "${prefix}-${major}.${minor}";
    hash = "x";
  };
  asset = stdenv.mkDerivation rec {
    pname = "a";
    version = "7.2";
    src = fetchurl {
      url = "https://github.com/ROCm/r/releases/download/rocm-${version}/a.tar.gz";
      hash = "y";
    };
  };
}
