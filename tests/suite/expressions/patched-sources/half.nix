{
  rocm,
  host,
  root,
}:
let
  esmi = host.runCommand "second" { } "echo second >$out";
  scope = rocm.overrideScope (
    _: prev: {
      sources = prev.sources // {
        inherit esmi;
      };
    }
  );
in
(import (root + "/nix/patched-sources.nix") {
  pkgs = host;
  inherit scope;
}).packages.half
