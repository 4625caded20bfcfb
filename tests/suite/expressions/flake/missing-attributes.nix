# Those of `wanted`, each an attribute path and the outputs to look in, that the flake lacks.
{
  lib,
  flake,
  wanted,
}:
let
  has =
    path: output:
    let
      found = lib.attrByPath (lib.splitString "." path) null (
        flake.${output}.x86_64-linux or flake.${output}
      );
    in
    found != null && builtins.seq (found.drvPath or null) true;
in
builtins.filter (entry: !lib.any (has (lib.head entry)) (lib.last entry)) wanted
