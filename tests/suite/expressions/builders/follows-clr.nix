{ lib, rocm }:
let
  clr = rocm.clr.overrideAttrs { changed = true; };
  recipes = lib.intersectAttrs (builtins.readDir ../../../../pkgs/rocm) rocm;
  takesClr = _: package: package ? gpuTargetList && lib.functionArgs package.override ? clr;
  follows =
    _: package: lib.elem "-DHIP_ROOT_DIR=${clr}" (package.override { inherit clr; }).cmakeFlags;
in
lib.mapAttrs follows (lib.filterAttrs takesClr recipes)
