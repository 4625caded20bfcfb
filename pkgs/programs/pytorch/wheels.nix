# torch's wheels, unpacked and checked.
{
  lib,
  callPackage,
  python,
  gpus,
  pins,
  extraProjects,
}:
let
  inherit (import ../../../nix/lib/gpu-table.nix) genericOf;
  withPacks = lib.optionals pins.hasDeviceWheels (
    [ "torch" ] ++ lib.intersectLists [ "torchvision" ] pins.companions
  );
  checkPacks = gpu: ''
    PYTHONPATH=${import ../../rocm-bin/kernel-packs} python3 ${./check_packs.py} \
      "$site" ${gpu} ${toString (genericOf gpu)} --packages ${toString withPacks}
  '';
  gpuOf = project: lib.defaultTo [ ] (lib.match "rocm-sdk-device-(.+)" project);
in
callPackage ./unpack-wheels.nix { inherit python; } {
  name = "pytorch-wheels-${lib.concatStringsSep "-" gpus}";
  inherit (pins) files;
  entryPackages = [
    "rocm_sdk"
    "torch"
    "triton"
  ];
  forTorch = {
    inherit (pins) relatives;
    gpus = lib.unique (gpus ++ pins.targets ++ lib.concatMap gpuOf extraProjects);
  };
  postInstall = ''
    ${lib.concatMapStrings checkPacks pins.targets}
    bash ${../../rocm-bin/sdk/fix-host-headers.sh} "$site"
    # Unlike the scope's tools of these names, which they would hide, they cannot run on NixOS.
    { grep -rlZ '^from rocm_sdk' "$out/bin" || true; } | xargs -0 rm -f
  '';
}
