# The values that the tests share. Each is evaluated when the first test needs it.
nixpkgs: rec {
  inherit
    (import ./with-overlay.nix {
      inherit nixpkgs;
      root = ../../..;
    })
    pkgs
    lib
    rocm
    ;
  flake = with import ../../../flake.nix; outputs (lib.mapAttrs (_: _: nixpkgs) inputs);

  # In the default configuration, as users have it.
  plain = import nixpkgs {
    config = { };
    overlays = [ ];
  };
  onSource = plain.extend flake.overlays.rocm10-gfx1151;
  onBinaries = plain.extend flake.overlays.rocm10-bin-gfx1201;

  nixos = import ./nixos.nix nixpkgs;
  smallNixos = import ./small-nixos.nix pkgs;
}
