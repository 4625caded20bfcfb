# pkgs/gpus.json, indexed. docs/gpus.md describes the file.
# It needs no nixpkgs, so that the flake can list its overlays without one.
let
  inherit (builtins)
    concatMap
    elem
    filter
    groupBy
    listToAttrs
    mapAttrs
    ;

  document = builtins.fromJSON (builtins.readFile ../../pkgs/gpus.json);
  namesOf = builtins.catAttrs "name";
  targets = namesOf (document.gpus ++ document.generic_targets);

  memberships = concatMap (
    gpu:
    map (family: {
      inherit family;
      inherit (gpu) name;
    }) gpu.families
  ) document.gpus;
  families = mapAttrs (_: namesOf) (groupBy (membership: membership.family) memberships);
  byName = mapAttrs (_: builtins.head) (groupBy (gpu: gpu.name) document.gpus);
  shipped = filter (gpu: gpu ? tarball) document.gpus;
in
if document.format != 1 then
  throw "pkgs/gpus.json has format ${toString document.format}, but this loader reads format 1."
else
  {
    # Every name that the compiler takes, and each family's members.
    inherit targets families;
    # Those that have a scope of their own.
    scopeGpus = namesOf (filter (gpu: gpu.scope) document.gpus);
    scopeFamilies = listToAttrs (
      map (name: {
        inherit name;
        value = families.${name};
      }) document.family_scopes
    );
    # The GPUs of each of AMD's archives.
    tarballs = mapAttrs (_: namesOf) (groupBy (gpu: gpu.tarball) shipped);
    # The archive that has a GPU, or null.
    tarballOf = name: byName.${name}.tarball or null;
    # Those of `multiarch`, the archive that has every family.
    shippedGpus = namesOf shipped;
    # Beside a larger GPU, such a one only drives a display.
    smallIntegrated = document.small_integrated or [ ];
    # The generic target whose code runs on a GPU, or null.
    genericOf = name: byName.${name}.generic or null;
    # The GPU of the same instruction set whose code a GPU runs unchanged, or null.
    relativeOf = name: document.runs_code_of.${name} or null;
    # The group whose wheel has a GPU's attention kernels, or null.
    torchGroupOf = name: byName.${name}.torch_group or null;
    # Those that PyTorch's own wheels are compiled for.
    pytorchOrgTargets = document.pytorch_org_targets or [ ];
    # A library whose packed kernels are another project's. MIOpen compiles its own at run time.
    kernelsFrom = document.kernels_from or { };
    # For a project that does not support every GPU: those of the table and of `others` that it does.
    supportedBy = mapAttrs (
      _: project: others:
      project.only or (filter (target: !elem target project.except) (targets ++ others))
    ) ({ miopen-ck-plugin = document.projects.composable_kernel; } // document.projects);
  }
