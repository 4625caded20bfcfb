# Compares a scope's members with nixpkgs' by their inputs. What ours lack needs an entry in `reasons`.
{
  pkgs,
  scope,
  reasons ? pkgs.lib.importTOML ../../cases/lacking-inputs.toml,
}:
let
  inherit (pkgs) lib;
  inherit
    (import ./inputs.nix {
      inherit lib;
      ourNames = reasons.our_names;
    })
    has
    needs
    ;

  shared = import ./pairs.nix { inherit pkgs scope; };
  # These only join what their bases compile. nixpkgs has only composable_kernel's base at 7.2.
  pairs =
    removeAttrs shared [
      "composable_kernel"
      "hipblaslt"
      "rocblas"
    ]
    // {
      hipblaslt_base = shared.hipblaslt // {
        ours = scope.hipblaslt_base;
      };
      rocblas_base = shared.rocblas_base or (shared.rocblas // { ours = scope.rocblas_base; });
    };

  # nixpkgs' defaults may build more than ours do, and need more for it.
  atTheirDefaults =
    package: switches:
    let
      taken = lib.intersectAttrs (lib.functionArgs package.override) switches;
    in
    if switches == { } then package else package.override taken;
  compared = lib.mapAttrs (_: pair: {
    inherit (pair) theirs;
    ours = atTheirDefaults pair.ours pair.switches;
  }) pairs;

  members = removeAttrs compared [ "llvm" ] // llvmMembers;
  llvmMembers = lib.genAttrs' [ "clang-unwrapped" "compiler-rt" "lld" "llvm" ] (name: {
    name = "llvm.${name}";
    value = lib.mapAttrs (_: llvm: llvm.${name}) compared.llvm;
  });

  excused = lib.concatMap (
    entry:
    lib.cartesianProduct {
      package = entry.packages;
      input = entry.inputs;
    }
  ) reasons.lacks;
  offered = lib.mapAttrs (_: member: has member.ours) members;
  lacking = lib.concatLists (
    lib.mapAttrsToList (
      package: member:
      map (input: { inherit package input; }) (
        lib.subtractLists offered.${package} (lib.unique (needs member.theirs))
      )
    ) members
  );

  # Not when nixpkgs does without the input, as that differs among its revisions.
  isNeedless = { package, input }: lib.elem input offered.${package} or [ input ];
  describe = map ({ package, input }: "${package}: ${input}");
in
{
  compared = lib.attrNames members;
  withoutReason = describe (lib.subtractLists excused lacking);
  needlessReasons = describe (lib.filter isNeedless excused);
}
