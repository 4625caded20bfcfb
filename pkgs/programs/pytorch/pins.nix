# The files of a manifest that one GPU needs. Only `files` throws if some are not pinned, so that
# the package can still be overridden with another manifest.
{
  lib,
  fetchurl,
  gpu,
  manifest,
  extraProjects,
}:
let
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

  row = lib.findFirst (row: row.name == gpu) (throw "pkgs/gpus.json has no GPU ${gpu}.") (
    (lib.importJSON ../../gpus.json).gpus
  );
  isPinned = project: pytorch.files.${project}.hash or null != null;
  unpinned = lib.filter (project: !isPinned project);

  forTorch = [
    "rocm"
    "rocm-sdk-core"
    "rocm-sdk-libraries"
    "rocm-sdk-device-${gpu}"
    "torch"
    "amd-torch-device-${gpu}"
    "triton"
  ]
  ++ lib.optional (row ? torch_group) "amd-torch-device-${row.torch_group}";
  forTorchvision = [
    "torchvision"
    "amd-torchvision-device-${gpu}"
  ];
  hasTorchvision = unpinned forTorchvision == [ ];

  whyNo = what: projects: ''
    ${what} for ${gpu} is not pinned: ${baseNameOf manifest} has no hash for ${lib.concatStringsSep ", " (unpinned projects)}.
    In your own repository, run
      rocm-scope update pytorch --target ${gpu} --manifest rocm-release.json
    and use
      pytorch.override { manifest = ./rocm-release.json; }'';

  fetch =
    project:
    let
      inherit (pytorch.files.${project}) url hash;
    in
    fetchurl {
      inherit url hash;
      name = lib.replaceStrings [ "%2B" ] [ "+" ] (baseNameOf url);
    };
  pythonTag = "cp${lib.replaceStrings [ "." ] [ "" ] pytorch.python}";
in
{
  inherit (pytorch) python;
  inherit hasTorchvision;
  whyNoTorchvision = whyNo "torchvision" forTorchvision;
  versionOf = project: pytorch.files.${project}.version or "unpinned";

  files =
    if unpinned forTorch != [ ] then
      throw (whyNo "PyTorch" forTorch)
    else if unpinned extraProjects != [ ] then
      throw "${baseNameOf manifest} has no hash for these `extraProjects`: ${toString (unpinned extraProjects)}."
    else if !lib.hasInfix "-${pythonTag}-" pytorch.files.torch.url then
      throw "${baseNameOf manifest} is for Python ${pytorch.python}, but its torch is not: ${baseNameOf pytorch.files.torch.url}."
    else
      map fetch (lib.unique (forTorch ++ lib.optionals hasTorchvision forTorchvision ++ extraProjects));
}
