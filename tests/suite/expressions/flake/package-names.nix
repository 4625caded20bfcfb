{
  lib,
  rocm,
  flake,
}:
let
  canBeBuilt =
    _: member: lib.isDerivation member && (builtins.tryEval member.src.outputHash or null).success;
  members = lib.filterAttrs canBeBuilt (
    removeAttrs rocm [
      "composable_kernel_base"
      "hipblaslt_base"
      "rocblas_base"
      "rocmClangStdenv"
      "stdenv"
    ]
  );
in
map lib.attrNames [
  members
  (lib.intersectAttrs rocm flake.packages.x86_64-linux)
  (lib.intersectAttrs rocm flake.hydraJobs.gfx1151)
]
