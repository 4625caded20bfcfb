# A Python with AMD's wheels of torch, torchvision and Triton for one GPU. See docs/pytorch.md.
{
  lib,
  pkgs,
  callPackage,
  gpu,
  # Only for torch's passthru and the emulator: the wheels have their own ROCm.
  rocmPackages,
  manifest ? with import ../../rocm-bin/manifests.nix; fileOf current,
  # Further projects of the manifest, such as the device wheels of a second GPU.
  extraProjects ? [ ],
  # By version of Python, for those whose packages nixpkgs' cache does not have.
  numpyAndPillow ? lib.importJSON ./numpy-and-pillow.json,
}:
let
  inherit (import ../../../nix/lib/gpu-table.nix) genericOf;
  pins = callPackage ./pins.nix { inherit gpu manifest extraProjects; };

  interpreter =
    pkgs."python${lib.replaceStrings [ "." ] [ "" ] pins.python}"
      or (throw "${toString manifest} is for Python ${pins.python}, which this nixpkgs does not have.");
  python = interpreter.override (old: {
    self = python;
    packageOverrides = lib.composeExtensions (old.packageOverrides or (_: _: { })) (
      import ./python-packages.nix {
        inherit
          lib
          gpu
          pins
          rocmPackages
          wheels
          ;
      }
    );
  });

  unpackWheels = callPackage ./unpack-wheels.nix { python = interpreter; };
  wheels = unpackWheels {
    name = "pytorch-wheels-${gpu}";
    inherit (pins) files;
    entryPackages = [
      "rocm_sdk"
      "torch"
      "triton"
    ];
    compilesAtRunTime = true;
    gpus = [
      gpu
    ]
    ++ lib.concatMap (
      project: lib.defaultTo [ ] (lib.match "rocm-sdk-device-(.+)" project)
    ) extraProjects;
    postInstall = ''
      PYTHONPATH=${import ../../rocm-bin/kernel-packs} python3 ${./check_packs.py} \
        "$site" ${gpu} ${toString (genericOf gpu)} ${lib.optionalString pins.hasTorchvision "--torchvision"}
      bash ${../../rocm-bin/sdk/fix-host-headers.sh} "$site"
      # Unlike the scope's tools of these names, which they would hide, they cannot run on NixOS.
      { grep -rlZ '^from rocm_sdk' "$out/bin" || true; } | xargs -0 rm -f
    '';
  };

  plainTorch =
    if numpyAndPillow ? ${pins.python} then
      python.pkgs.torch.override {
        dependencies = callPackage ./ready-dependencies.nix {
          inherit python unpackWheels;
          pins = numpyAndPillow.${pins.python};
        };
      }
    else
      python.pkgs.torch;

  # Not for `withPackages`: some libraries take a module that can be found for one that works.
  torchvisionNotice = python.pkgs.toPythonModule (
    pkgs.writeTextDir "${python.sitePackages}/torchvision.py" ''
      raise ModuleNotFoundError(${builtins.toJSON pins.whyNoTorchvision}, name=__name__)
    ''
  );

  pythonWith =
    torch: others:
    (python.withPackages (_: [ torch ] ++ others)).overrideAttrs (
      finalAttrs: old: {
        name = "pytorch-${gpu}";
        passthru = old.passthru // {
          inherit torch wheels;
          selftest = callPackage ../selftest/pytorch.nix {
            inherit (rocmPackages) sdk;
            python = finalAttrs.finalPackage;
            gpus = [ gpu ];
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
          withPackages = choose: pythonWith python.pkgs.torch (choose python.pkgs);
        };
        meta = torch.meta // {
          description = "Python with AMD's builds of PyTorch for ${gpu}";
          mainProgram = "python";
        };
      }
    );
in
pythonWith plainTorch (lib.optional (!pins.hasTorchvision) torchvisionNotice)
