{ lib, rocm }:
let
  flags = rocm.gfx1151.migraphx.CXXFLAGS;
in
{
  inherit flags;
  abseil = lib.filter (lib.hasInfix "abseil-cpp") (lib.attrNames (builtins.getContext flags));
}
