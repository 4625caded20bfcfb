# What users can rely on in the flake at `root`, as sentences.
{ nixpkgs, root }:
let
  lib = import (nixpkgs + "/lib");
  system = "x86_64-linux";
  flake = with import (root + "/flake.nix"); outputs (lib.mapAttrs (_: _: nixpkgs) inputs);
  packages = flake.packages.${system};
  rocm = flake.legacyPackages.${system}.rocmPackages_10;

  attempt = fallback: value: if (builtins.tryEval value).success then value else fallback;
  pathOf = package: attempt null (package.drvPath or null);
  forEach = set: sentences: lib.concatLists (lib.mapAttrsToList sentences set);
  names = prefix: set: map (name: "${prefix}.${name} exists") (lib.attrNames set);
  instantiating =
    prefix: set:
    forEach set (name: package: lib.optional (pathOf package != null) "${prefix}.${name} instantiates");

  # The arguments of these are nixpkgs' own.
  reused = [
    "aotriton"
    "llama-cpp-gfx1151"
    "mpi"
    "openmpi"
    "rocm-docs-core"
    "rocmClangStdenv"
    "stdenv"
  ];
  ours = lib.filterAttrs (_: member: attempt false (member ? override)) (
    removeAttrs (rocm // packages) reused // { "kyojin.engine" = packages.kyojin.engine; }
  );
  twoValuesOf =
    argument:
    if
      lib.match "(build|miOpen|tensile|use|with)[A-Z].*" argument != null
      && argument != "buildPythonPackage"
    then
      [
        true
        false
      ]
    else if lib.hasSuffix "MiB" argument then
      [
        30000
        40000
      ]
    else if argument == "gpuTargets" then
      [
        [ "gfx942" ]
        [ "gfx950" ]
      ]
    else
      [ ];
  hasEffect =
    package: argument:
    let
      paths = map (value: pathOf (package.override { ${argument} = value; })) (twoValuesOf argument);
    in
    lib.length (lib.unique (lib.remove null paths)) == 2;
  overrides =
    name: package:
    let
      # An assembled package hands these on to the one that compiles.
      arguments =
        lib.functionArgs package.override // lib.functionArgs (ours."${name}_base".override or lib.id);
    in
    map (argument: "${name} takes ${argument}") (lib.attrNames (lib.functionArgs package.override))
    ++ forEach arguments (
      argument: _: lib.optional (hasEffect package argument) "${name} changes with ${argument}"
    );
  attributes =
    name: package:
    names name (attempt { } (package.passthru or { } // lib.genAttrs package.outputs or [ ] lib.id));

  withOverlay =
    overlay:
    import nixpkgs {
      inherit system;
      overlays = [ overlay ];
    };
  overlayFacts =
    name: overlay:
    let
      pkgs = withOverlay overlay;
    in
    names "overlays.${name}" (lib.intersectAttrs (overlay pkgs pkgs) pkgs);
in
lib.concatLists [
  (forEach { inherit (flake) overlays templates hydraJobs; } names)
  (lib.concatMap (output: names output flake.${output}.${system}) [
    "apps"
    "legacyPackages"
  ])
  (lib.concatMap (output: instantiating output flake.${output}.${system}) [
    "checks"
    "devShells"
    "packages"
  ])
  (instantiating "formatter" flake.formatter)
  (lib.concatMap (jobs: names "hydraJobs.${jobs}" flake.hydraJobs.${jobs}) [
    "gfx1151"
    "rocblas-shards"
  ])
  (forEach { inherit (flake.overlays) default rocm10 rocm10-gfx1151; } overlayFacts)
  (overlayFacts "nix/overlay.nix" (import (root + "/nix/overlay.nix")))
  (names "rocmPackages_10" rocm)
  (names "llvm" (lib.filterAttrs (_: member: attempt false (lib.isDerivation member)) rocm.llvm))
  (names "gfx1151.clr" rocm.gfx1151.clr.passthru)
  (forEach ours overrides)
  (forEach ours attributes)
]
