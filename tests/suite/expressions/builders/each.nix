# Each builder, on both kinds of `mkDerivation`.
{
  lib,
  pkgs,
  rocm,
}:
lib.concatMap
  (
    builder:
    map builder [
      rocm.stdenv.mkDerivation
      pkgs.python3Packages.buildPythonPackage
    ]
  )
  [
    rocm.mkRocmPackage
    rocm.mkGpuPackage
  ]
