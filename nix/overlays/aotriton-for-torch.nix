# aotriton, or an error if torch cannot be compiled against it. torch is the last of some 60 builds,
# so its own error would come days later.
{
  lib,
  aotriton,
  torchVersion,
}:
let
  # torch 2.13 uses members of the attention interface that aotriton 0.11 lacks.
  isTooOld = lib.versionAtLeast torchVersion "2.13" && lib.versionOlder aotriton.version "0.12";
in
if isTooOld then
  throw ''
    torch ${torchVersion} needs aotriton 0.12 or later, but this nixpkgs has aotriton ${aotriton.version}.
    Use a nixpkgs with a newer aotriton or with torch 2.12, or replace `aotriton` with `rocmPackages_10.overrideScope`.''
else
  aotriton
