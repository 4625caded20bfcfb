{ lib, rocm }:
let
  patched =
    scope:
    scope.rocblas.overrideAttrs (old: {
      patches = old.patches or [ ] ++ [ "mine" ];
    });
in
with patched rocm.gfx12;
lib.catAttrs "patches" (
  [
    host
    test.host
    (patched rocm.gfx1151)
  ]
  ++ lib.attrValues tensileShards
)
