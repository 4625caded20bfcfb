# The flake's composable_kernel recipe on a small project with its layout.
pkgs: olderRocm: generated:
let
  inherit (import ./checks/lib.nix pkgs) withProject;
  rocm = withProject "composable_kernel" ./small-ck olderRocm.gfx1151;
in
{
  flags ? [ ],
  # Changes every derivation, so that it is built again.
  salt ? "",
  changePlan ? _: { },
  memoryMiB ? null,
}:
(rocm.composable_kernel.override {
  inherit memoryMiB;
  miOpenReqLibsOnly = false;
  plans = generated // {
    plans = map (plan: plan // changePlan plan) generated.plans;
  };
}).overrideAttrs
  (old: {
    inherit salt;
    cmakeFlags = old.cmakeFlags ++ flags;
  })
