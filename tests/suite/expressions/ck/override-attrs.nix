{ lib, rocm }:
let
  plain = rocm.gfx1151.composable_kernel;
  patch = old: { patches = old.patches or [ ] ++ [ "mine.patch" ]; };
  hook = {
    preBuild = "mine";
  };
  options = {
    memoryMiB = 1234;
    miOpenReqLibsOnly = false;
  };
  changed = ((plain.overrideAttrs patch).override options).overrideAttrs hook;
  builds = [
    changed
    changed.base
  ]
  ++ lib.attrValues changed.parts;
in
{
  patches = lib.unique (map (build: build.patches) builds);
  hooks =
    lib.all (build: lib.hasPrefix "mine" build.preBuild) builds
    && lib.hasInfix "runHook preBuild" changed.parts.part-01.buildPhase;
  options =
    lib.hasInfix "--memory-mib 1234" changed.parts.part-01.buildPhase && !changed.miOpenReqLibsOnly;
  in_either_order =
    changed.drvPath == (((plain.override options).overrideAttrs patch).overrideAttrs hook).drvPath;
  as_on_the_base =
    (plain.overrideAttrs patch).drvPath
    == (plain.override { composable_kernel_base = plain.base.overrideAttrs patch; }).drvPath;
}
