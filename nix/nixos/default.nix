# `nixosModules.default`. docs/nixos.md describes the options. `kyojin` is the flake's own package.
{ kyojin }:
{ lib, ... }:
{
  # Without a key, a second import would declare the options again.
  key = toString ./default.nix;
  imports =
    map (file: lib.modules.importApply file { inherit kyojin; }) [
      ./rocm.nix
      ./kyojin.nix
    ]
    ++ [ ./servers.nix ];
}
