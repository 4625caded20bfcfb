# The checks of scripts/host-builds. They run inside its Debian root only.
let
  pkgs = import ./nixpkgs.nix {
    nixpkgs = /nixpkgs;
    overlays = [
      (import ./build-tools.nix)
      (import ../../nix/overlay.nix)
    ];
  };
  rocm = import ./older-sources.nix pkgs;
  smallCk = import ./small-ck.nix pkgs rocm;
  sdk = import ./sdk.nix pkgs;
in
{
  # For the scripts in scenarios/.
  inherit smallCk;
  sdkArchives = sdk.archives;
  checks =
    import ./core-chain.nix pkgs rocm
    // import ./shards.nix pkgs rocm
    // import ./parts.nix pkgs smallCk
    // import ./libraries.nix pkgs rocm
    // sdk.checks
    // import ./kyojin.nix pkgs sdk.tarball;
}
