with import ../../../../flake.nix;
builtins.attrNames
  (outputs (builtins.mapAttrs (_: _: throw "nixpkgs was evaluated") inputs)).overlays
