# The shell code of a scope's own recipes, by `package.phase`.
pkgs:
let
  inherit (pkgs) lib;
  scope = pkgs.rocmPackages_10;
  isScript =
    name: value:
    lib.isString value
    && value != ""
    && lib.match "(pre|post)[A-Z].*|.*Phase|buildCommand" name != null;
  scriptsOf =
    label: package:
    lib.mapAttrs' (phase: lib.nameValuePair "${label}.${phase}") (
      lib.filterAttrs isScript package.drvAttrs
    );

  # LLVM's members are nixpkgs' recipes, to which ours add only these.
  llvmScripts = lib.concatMapAttrs (name: member: {
    "${name}.preFixup" = member.preFixup;
    "${name}.postFixup" = member.postFixup;
  }) { inherit (scope.llvm) clang-unwrapped lld llvm; };
  own = lib.filterAttrs (
    name: package:
    lib.isDerivation package
    && !lib.hasPrefix "mivisionx" name
    && (
      package ? edits
      || lib.elem name [
        "openmp"
        "rocm-toolchain"
      ]
    )
  ) scope;
  helpers = {
    inherit (scope.rocm-toolchain) gcc-prefix;
    inherit (scope.clr) hipClang;
    inherit (pkgs) kyojin;
    kyojin-engine = pkgs.kyojin.engine;
    hipsolver-clients = scope.hipsolver.override {
      buildBenchmarks = true;
      buildSamples = true;
      buildTests = true;
    };
    rdc-docs = scope.rdc.override { buildDocs = true; };
    ck-part = scope.composable_kernel.parts.part-01;
    ck-records = scope.composable_kernel.records;
    rocblas-shard = scope.rocblas.shards.gfx1151;
  };
in
lib.concatMapAttrs scriptsOf (own // helpers) // llvmScripts
