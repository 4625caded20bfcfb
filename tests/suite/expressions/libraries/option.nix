# The cmake option `name` without and with `options`, and the outputs with them.
{
  lib,
  plain,
  options,
  name,
}:
let
  changed = plain.override options;
  prefix = "-D${name}=";
  valueIn =
    package: lib.removePrefix prefix (lib.findFirst (lib.hasPrefix prefix) "unset" package.cmakeFlags);
in
builtins.seq changed.drvPath [
  (valueIn plain)
  (valueIn changed)
  (toString changed.outputs)
]
