# The GPUs that each package's flags name, in a scope of two.
{
  lib,
  rocm,
  pinned,
}:
let
  gpusIn =
    text: lib.unique (lib.flatten (lib.filter lib.isList (builtins.split "(gfx[0-9a-f]+)" text)));
  of =
    package:
    gpusIn (toString ((package.host or package).cmakeFlags or [ ] ++ [ package.gpuTargetList or "" ]));
in
lib.mapAttrs
  (_: package: {
    gpus = of package;
    supported = package.supportsTargetArches or true;
  })
  (
    pinned (
      rocm.forGpuTargets [
        "gfx1151"
        "gfx1100"
      ]
    )
  )
