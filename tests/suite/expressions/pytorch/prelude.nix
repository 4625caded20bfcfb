# What the tests of pytorch.rs have in scope.
pkgs: rec {
  inherit (pkgs) lib;
  table = import ../../../../nix/lib/gpu-table.nix;
  ours = pkgs.rocmPrograms;
  # nixpkgs' vllm is marked as insecure.
  under =
    config:
    (import pkgs.path {
      inherit (pkgs) overlays;
      system = "x86_64-linux";
      config = config // {
        allowInsecurePredicate = _: true;
      };
    }).rocmPrograms;
  permitting = under { };
  underRocmSupport = under { rocmSupport = true; };
  pytorchFor = gpu: ours.${gpu}.pytorch;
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
