# Makes a ROCm scope from the wiring that `rocm-scope generate` writes.
{
  pkgs,
  sourcesFile,
  gpuTargets,
  gpuFamilies,
  members,
}:
let
  inherit (pkgs) lib;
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
  in
  {
    sources = import ./sources.nix pkgs sourcesFile;
    mkRocmPackage = self.callPackage ./builder.nix { };
    mkGpuPackage = self.callPackage ./gpu-builder.nix { };

    allGpuTargets = gpuTargets;
    inherit gpuFamilies;
    # Only clr reads this, and only into its passthru: the toolchain is the same in every scope.
    localGpuTargets = null;
    forGpuTargets = targets: self.overrideScope (_: _: { localGpuTargets = targets; });
  }
  // members self call
)
