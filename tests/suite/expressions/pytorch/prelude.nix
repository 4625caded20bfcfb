# What the tests of pytorch.rs have in scope.
pkgs: rec {
  inherit (pkgs) lib;
  pytorchFor =
    gpu:
    pkgs.callPackage ../../../../pkgs/programs/pytorch {
      inherit gpu;
      rocmPackages = throw "The Python must not need the scope.";
    };
  pytorch = pytorchFor "gfx1151";

  release = lib.importJSON ../../../../pkgs/rocm/releases/10.1.json;
  manifestWith =
    changes: builtins.toFile "manifest.json" (builtins.toJSON (lib.recursiveUpdate release changes));

  # The files of gfx1151 under the names that gfx1201 needs. Nothing fetches them.
  gfx1201Manifest = manifestWith {
    pytorch.files = with release.pytorch; {
      amd-torch-device-gfx1201 = files.amd-torch-device-gfx1151;
      amd-torch-device-gfx12-0 = files.amd-torch-device-gfx115x;
    };
  };
}
