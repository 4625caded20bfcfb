# What some GPUs need of a manifest's wheels. Only `files` throws if some are not pinned, so that
# the package can still be overridden with another manifest.
{
  lib,
  fetchurl,
  gpus,
  manifest,
  extraProjects,
}:
let
  table = import ../../../nix/lib/gpu-table.nix;
  document = lib.importJSON manifest;
  pytorch =
    if document.format or null == 1 then
      # Without wheels, any Python serves to get as far as the message.
      document.pytorch or {
        python = "3.12";
        files = { };
      }
    else
      throw "${toString manifest} is not a manifest of format 1.";

  # AMD's torch has a wheel of kernels for each GPU. PyTorch's own holds those of a fixed list.
  hasDeviceWheels = pytorch.index or "amd" == "amd";
  hasOwnCode = gpu: hasDeviceWheels || lib.elem gpu table.pytorchOrgTargets;
  relatives = lib.genAttrs (lib.filter (
    gpu: !hasOwnCode gpu && hasOwnCode (table.relativeOf gpu)
  ) gpus) table.relativeOf;
  targets = lib.unique (map (gpu: relatives.${gpu} or gpu) gpus);
  unlisted = lib.filter (gpu: !hasOwnCode gpu) targets;

  deviceWheels =
    host: names: lib.optionals hasDeviceWheels (map (name: "amd-${host}-device-${name}") names);
  triton = if hasDeviceWheels then "triton" else "triton-rocm";
  forTorch = [
    "rocm"
    "rocm-sdk-core"
    "rocm-sdk-libraries"
    "torch"
    triton
  ]
  ++ map (gpu: "rocm-sdk-device-${gpu}") targets
  ++ deviceWheels "torch" (targets ++ lib.unique (lib.remove null (map table.torchGroupOf targets)));

  unpinned = lib.filter (project: pytorch.files.${project}.hash or null == null);
  companions = lib.filterAttrs (_: projects: unpinned projects == [ ]) {
    torchaudio = [ "torchaudio" ];
    torchvision = [ "torchvision" ] ++ deviceWheels "torchvision" targets;
  };

  advice = ''
    In your own repository, run
      rocm-scope update pytorch --target ${lib.concatStringsSep "," gpus} --manifest rocm-release.json
    and use
      pytorch.override { manifest = ./rocm-release.json; }'';

  fetch =
    project:
    let
      file = pytorch.files.${project};
    in
    fetchurl {
      inherit (file) hash;
      urls = [ file.url ] ++ file.mirrors or [ ];
      name = lib.replaceStrings [ "%2B" ] [ "+" ] (baseNameOf file.url);
    };
  pythonTag = "cp${lib.replaceStrings [ "." ] [ "" ] pytorch.python}";
in
{
  inherit (pytorch) python;
  inherit
    advice
    hasDeviceWheels
    manifest
    # By GPU, for those that run another's code.
    relatives
    # The GPUs whose code is used.
    targets
    ;
  isWhole = unpinned forTorch == [ ];
  # Of torchaudio and torchvision, those whose wheels are pinned.
  companions = lib.attrNames companions;
  rocmVersion = pytorch.version;
  hasTarballs = document.tarballs or { } != { };
  versionOf = name: pytorch.files.${if name == "triton" then triton else name}.version or "unpinned";

  files =
    if unpinned forTorch != [ ] then
      throw "PyTorch for ${toString gpus} is not pinned: ${baseNameOf manifest} has no hash for ${lib.concatStringsSep ", " (unpinned forTorch)}.\n${advice}"
    else if unpinned extraProjects != [ ] then
      throw "${baseNameOf manifest} has no hash for these `extraProjects`: ${toString (unpinned extraProjects)}."
    else if !lib.hasInfix "-${pythonTag}-" pytorch.files.torch.url then
      throw "${baseNameOf manifest} is for Python ${pytorch.python}, but its torch is not: ${baseNameOf pytorch.files.torch.url}."
    else
      lib.warnIf (unlisted != [ ])
        "PyTorch's build script does not list ${toString unlisted}, so this build will probably fail after its downloads. AMD has wheels for every GPU.\n${advice}"
        (map fetch (lib.unique (forTorch ++ lib.flatten (lib.attrValues companions) ++ extraProjects)));
}
