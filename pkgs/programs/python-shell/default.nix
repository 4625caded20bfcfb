# `<gpu>.python-shell`: pip and uv with AMD's wheels. See docs/python-shell.md.
{
  lib,
  pkgs,
  callPackage,
  mkShell,
  runCommand,
  writeText,
  writeTextDir,
  ninja,
  openssl,
  uv,
  gpus,
  # Its versions are used, and none of its hashes.
  manifest ? with import ../../rocm-bin/manifests.nix; fileOf current,
  indexUrl ? "https://stable.repo.amd.com/rocm/whl-next/",
  # As in "3.13". By default the manifest's.
  pythonVersion ? null,
  # Further packages whose libraries wheels may load, such as libGL and glib for opencv-python.
  libraries ? [ ],
}:
let
  set =
    (lib.importJSON manifest).pytorch
      or (throw "${toString manifest} has no PyTorch. Pin one with: rocm-scope update pytorch --target ${lib.concatStringsSep "," gpus}");
  isAmds = set.index or "amd" == "amd";
  versions = lib.optionalAttrs isAmds (
    set.unpinned or { } // lib.mapAttrs (_: file: file.version) set.files
  );
  lineFor =
    extras: project:
    "${project}${extras}${lib.optionalString (versions ? ${project}) "==${versions.${project}}"}\n";
  # Without this extra, torch installs and imports, and has no kernels.
  devices = "[${lib.concatMapStringsSep "," (gpu: "device-${gpu}") gpus}]";
  linesWith = extras: lineFor extras "torch" + lineFor extras "torchvision" + lineFor "" "torchaudio";
  requirements = writeText "torch-requirements.txt" (linesWith devices);
  constraints = writeText "torch-constraints.txt" (linesWith "" + "rocm==${set.version}\n");

  # As the system's configuration, so that the user's and the project's still count.
  # AMD's index answers 403 for a project that it lacks, which uv takes for an error.
  uvSettings = writeTextDir "uv/uv.toml" ''
    [[index]]
    name = "rocm"
    url = ${builtins.toJSON indexUrl}
    ignore-error-codes = [403]
  '';

  interpreter = callPackage ./interpreter.nix {
    inherit libraries;
    python = pkgs."python${lib.replaceStrings [ "." ] [ "" ] (lib.defaultTo set.python pythonVersion)}";
  };
  shellWith =
    packages: env:
    mkShell {
      name = "python-shell-${lib.concatStringsSep "-" gpus}";
      # torch.compile hashes headers with openssl.
      packages = [
        interpreter
        ninja
        (lib.getBin openssl)
        uv
      ]
      ++ packages;
      env = env // {
        HIPRTC_COMPILE_OPTIONS_APPEND = callPackage ../hiprtc-options.nix { };
        PYTORCH_ROCM_ARCH = lib.concatStringsSep ";" gpus;
        # The package `rocm` would ask the GPU with a program that does not run on NixOS.
        ROCM_SDK_TARGET_FAMILY = lib.head gpus;
        TORCH_REQUIREMENTS = requirements;
        PIP_CONSTRAINT = constraints;
        PIP_EXTRA_INDEX_URL = indexUrl;
        UV_CONSTRAINT = constraints;
        UV_OVERRIDE = requirements;
        # A Python that uv downloads does not run on NixOS. An active virtual environment still comes first.
        UV_PYTHON_DOWNLOADS = "never";
        UV_PYTHON_PREFERENCE = "only-system";
      };
      shellHook = ''
        export XDG_CONFIG_DIRS=${uvSettings}:''${XDG_CONFIG_DIRS:-/etc/xdg}
        ${(callPackage ../own-gpus { } gpus).filter}
      '';
    };

  inherit
    (callPackage ../pytorch/rocm-packages.nix {
      pins = callPackage ../pytorch/pins.nix {
        inherit gpus manifest;
        extraProjects = [ ];
      };
    })
    sdk
    ;
  # Only the compiler: with the SDK's libraries on a search path, a second HIP runtime could be loaded.
  hipcc = runCommand "hipcc" { } ''
    mkdir -p "$out/bin"
    ln -s ${sdk}/bin/{hipcc,hipconfig} "$out/bin"
  '';
in
shellWith [ ] { }
// {
  with-sdk = shellWith [ hipcc ] {
    ROCM_HOME = sdk;
    ROCM_PATH = sdk;
  };
}
