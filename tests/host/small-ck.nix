# The flake's composable_kernel recipe on a small project with its layout, built with Debian's hipcc.
pkgs: olderRocm:
let
  inherit (pkgs) lib;
  rocm = olderRocm.gfx1151.overrideScope (
    _: prev: {
      sources = prev.sources // {
        composable_kernel = pkgs.runCommand "source" {
          passthru.pin = prev.sources.composable_kernel.pin // {
            root = null;
          };
        } "cp -r ${./small-ck} $out";
      };
      inherit (pkgs) stdenv;
      clr = pkgs.hostTool "hipcc" [ "hipcc" ] { inherit (prev.clr) passthru; };
    }
  );
  # run.sh has the tool write this.
  generated = lib.importJSON /tmp/small-ck-plan/plan.json;
in
{
  flags ? [ ],
  # Changes every derivation, so that it is built again.
  salt ? "",
  changePlan ? _: { },
  memoryMiB ? null,
}:
rocm.composable_kernel.override {
  inherit memoryMiB;
  miOpenReqLibsOnly = false;
  plans = generated // {
    plans = map (plan: plan // changePlan plan) generated.plans;
  };
  mkRocmPackage =
    mkDerivation: recipe:
    (rocm.mkRocmPackage mkDerivation recipe).overrideAttrs (old: {
      inherit salt;
      # Debian's hipcc finds its own.
      env = removeAttrs old.env [ "ROCM_PATH" ];
      cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_CXX_COMPILER=hipcc" ] ++ flags;
    });
}
