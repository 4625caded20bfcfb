{ rocm }:
let
  scope = rocm.overrideScope (
    _: prev: {
      clr = (prev.clr.override { localGpuTargets = [ "gfx1201" ]; }).overrideAttrs { kept = true; };
    }
  );
in
map
  (
    { rocblas, clr, ... }:
    assert clr.kept;
    rocblas.gpuTargets
  )
  [
    scope
    scope.gfx1151
    scope.gfx1151.gfx942
    (scope.forGpuTargets [ "gfx1030" ])
  ]
