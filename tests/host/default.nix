# The checks of scripts/host-builds. They instantiate anywhere, and build in the sandbox that run.py sets up.
{
  nixpkgs,
  # The rocm-scope program.
  tool,
  # What `rocm-scope generate` writes for small-ck/plan.
  smallCkPlan,
}:
let
  pkgs = import ./debian {
    inherit nixpkgs;
    overlays = [ (import ../../nix/overlay.nix) ];
  };
  rocm = import ./older-sources.nix pkgs;
  smallCk = import ./small-ck.nix pkgs rocm (pkgs.lib.importJSON smallCkPlan);
  sdk = import ./checks/sdk.nix pkgs;
  kyojin = import ./kyojin pkgs rocm sdk.tarball;
  standIn = import ./binaries/stand-in.nix pkgs;
in
{
  inherit
    pkgs
    rocm
    smallCk
    sdk
    standIn
    ;
  checks =
    import ./checks/sandbox.nix pkgs rocm
    // import ./checks/patched-sources.nix pkgs rocm
    // import ./checks/core-chain.nix pkgs rocm
    // import ./checks/rocblas.nix pkgs rocm
    // import ./checks/shards.nix pkgs rocm tool
    // import ./checks/parts.nix pkgs rocm smallCk tool
    // import ./checks/libraries.nix pkgs rocm
    // import ./checks/pytorch.nix pkgs
    // sdk.checks
    // import ./checks/binaries.nix pkgs standIn.tree standIn.scopes tool
    // import ./checks/kyojin.nix pkgs sdk.tarball kyojin
    // import ./checks/kyojin-service.nix pkgs kyojin;
}
