# Makes a ROCm scope from the wiring that `rocm-scope generate` writes.
{
  pkgs,
  sourcesFile,
  gpuTargets,
  # Beside those of the GPU table, or in their place.
  gpuFamilies ? { },
  members,
}:
let
  inherit (pkgs) lib;
  table = import ./lib/gpu-table.nix;
  families = table.scopeFamilies // gpuFamilies;
  gpus = lib.unique (gpuTargets ++ table.scopeGpus);

  # Only clr reads the list, and only into its passthru: the toolchain is the same in every scope.
  narrowTo =
    targets: final: prev:
    {
      localGpuTargets = targets;
    }
    # A list that an override gave to clr itself would win over the scope's.
    // lib.optionalAttrs (prev ? clr) {
      clr =
        if prev.clr ? override then prev.clr.override { inherit (final) localGpuTargets; } else prev.clr;
    };
in
lib.makeScope pkgs.newScope (
  self:
  let
    call = {
      withRocmStdenv = recipe: self.callPackage recipe { };
      withDefaultStdenv = recipe: self.newScope { inherit (pkgs) stdenv; } recipe { };
      withPython = recipe: pkgs.python3Packages.newScope (self // { inherit (pkgs) stdenv; }) recipe { };
      forBootstrap = recipe: pkgs.newScope { inherit (self) sources; } recipe { };
      # The file and not the package, so that nothing recurses when this scope replaces `rocmPackages`.
      olderRecipe = file: pkgs.path + "/pkgs/development/rocm-modules/${file}";
    };
    normalizeGpuTargets = import ./lib/gpu-names.nix {
      inherit lib;
      inherit (self) allGpuTargets gpuFamilies;
    };
  in
  {
    sources = import ./sources.nix pkgs sourcesFile;
    mkRocmPackage = self.callPackage ./build-support/builder.nix { };
    mkGpuPackage = self.callPackage ./build-support/gpu-builder.nix { };

    allGpuTargets = gpuTargets;
    gpuFamilies = families;
    gpuScopeNames = lib.unique (gpus ++ lib.attrNames families);
    localGpuTargets = null;
    forGpuTargets =
      targets:
      # A mistyped name is refused here, and not by the first package that reads it.
      builtins.seq (targets == null || normalizeGpuTargets targets != [ ]) (
        self.overrideScope (narrowTo targets)
      );
  }
  // lib.genAttrs gpus (gpu: self.overrideScope (narrowTo [ gpu ]))
  // lib.mapAttrs (family: _: self.overrideScope (narrowTo self.gpuFamilies.${family})) families
  // members self call
)
