# A Python with wheels of torch and Triton for some GPUs. See docs/pytorch.md.
{
  lib,
  pkgs,
  callPackage,
  gpus,
  # By default AMD's wheels where they are pinned for all of the GPUs, and else PyTorch's own.
  manifest ? null,
  # Further projects of the manifest, such as the device wheels of a second GPU.
  extraProjects ? [ ],
  # Whether a Python that nixpkgs does not cache takes its packages from one that it does.
  borrowPackages ? true,
}:
let
  pinsOf = manifest: callPackage ./pins.nix { inherit gpus manifest extraProjects; };
  ofAmd = pinsOf (with import ../../rocm-bin/manifests.nix; fileOf current);
  pins =
    if manifest != null then
      pinsOf manifest
    else if ofAmd.isWhole then
      ofAmd
    else
      pinsOf ./pytorch-org.json;

  rocmPackages = callPackage ./rocm-packages.nix { inherit pins; };
  # Python's packages reach ROCm through other packages too, such as openmpi and onnxruntime.
  onTorchsRocm = pkgs.extend (_: _: { inherit rocmPackages; });
  attribute = "python${lib.replaceStrings [ "." ] [ "" ] pins.python}";
  interpreter =
    onTorchsRocm.${attribute}
      or (throw "${toString pins.manifest} is for Python ${pins.python}, which this nixpkgs does not have.");

  wheels = callPackage ./wheels.nix {
    inherit extraProjects gpus pins;
    python = interpreter;
  };
  pythonWith =
    changes:
    let
      self = interpreter.override (old: {
        inherit self;
        packageOverrides = lib.composeManyExtensions [
          (old.packageOverrides or (_: _: { }))
          (import ./python-packages.nix {
            inherit
              lib
              pins
              rocmPackages
              wheels
              ;
          })
          changes
        ];
      });
    in
    self;
  python = pythonWith (_: _: { });

  isCached = pkgs."${attribute}Packages".recurseForDerivations or false;
  borrowed = callPackage ./borrow {
    inherit python pythonWith;
    inherit (pins) advice;
    lender = onTorchsRocm.python3Packages.python;
  };
  modulesFor =
    chosen:
    if isCached || !borrowPackages then [ python.pkgs.torch ] ++ chosen else borrowed.modulesFor chosen;

  # Not for `withPackages`: some libraries take a module that can be found for one that works.
  noticeFor =
    name:
    python.pkgs.toPythonModule (
      pkgs.writeTextDir "${python.sitePackages}/${name}.py" ''
        raise ModuleNotFoundError(${builtins.toJSON "No wheel of ${name} is pinned for ${toString gpus}. To compile it, use\n  pytorch.withPackages (python: [ python.${name} ])\nor pin one. ${pins.advice}"}, name=__name__)
      ''
    );

  environmentOf =
    modules: imports:
    let
      torch = lib.head modules;
    in
    (python.buildEnv.override {
      extraLibs = modules;
      postBuild = lib.optionalString (imports != [ ]) ''
        HOME=$TMPDIR "$out/bin/python" -c 'import ${lib.concatStringsSep ", " imports}'
      '';
    }).overrideAttrs
      (
        finalAttrs: old: {
          name = "pytorch-${lib.concatStringsSep "-" gpus}";
          passthru = old.passthru // {
            inherit torch wheels;
            selftest = callPackage ../selftest/pytorch.nix {
              inherit (rocmPackages) sdk;
              python = finalAttrs.finalPackage;
              gpus = pins.targets;
            };
            inherit (finalAttrs.passthru.selftest) tests;
            inherit (torch)
              cudaCapabilities
              cudaPackages
              cudaSupport
              cxxdev
              gpuTargetString
              rocmPackages
              rocmSupport
              rocmtoolkit_joined
              ;
            withPackages =
              choose:
              let
                chosen = choose python.pkgs;
              in
              environmentOf (modulesFor chosen) (
                # Nothing has tried borrowed packages on this Python yet.
                lib.optionals (!isCached) (lib.concatMap (module: module.pythonImportsCheck or [ ]) chosen)
              );
          };
          meta = torch.meta // {
            description = "Python with PyTorch for ${lib.concatStringsSep ", " gpus}";
            mainProgram = "python";
          };
        }
      );
  lacking = lib.subtractLists pins.companions [
    "torchaudio"
    "torchvision"
  ];
in
environmentOf (modulesFor [ ] ++ map noticeFor lacking) [ ]
