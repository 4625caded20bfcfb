# What changes in nixpkgs' Python packages, so that all of them use this torch.
{
  lib,
  pins,
  rocmPackages,
  wheels,
}:
self: super:
let
  # The files are in torch.
  partOfTorch =
    pname:
    let
      version = pins.versionOf pname;
    in
    self.buildPythonPackage {
      inherit pname version;
      pyproject = false;
      dependencies = [ self.torch ];
      dontUnpack = true;
      installPhase = ''
        mkdir "$out"
      ''
      # PyTorch's own is called triton-rocm, and packages ask for triton.
      + lib.optionalString (pname == "triton" && !pins.hasDeviceWheels) ''
        printf 'Metadata-Version: 2.1\nName: triton\nVersion: ${version}\n' |
          install -Dm644 /dev/stdin "$out/${self.python.sitePackages}/triton-${version}.dist-info/METADATA"
      '';
      inherit (self.torch) meta;
    };
  companion =
    name:
    if lib.elem name pins.companions then
      partOfTorch name
    else
      self.callPackage ./companion.nix { original = super.${name}; };
  aliasesOf = name: aliases: lib.genAttrs aliases (_: self.${name});
  otherBuild = name: throw "This Python has one build of PyTorch, and no `${name}`.";
in
{
  torch = self.callPackage ./torch.nix {
    inherit pins rocmPackages wheels;
    dependencies = with self; [
      filelock
      fsspec
      jinja2
      networkx
      numpy
      packaging
      pillow
      setuptools
      sympy
      typing-extensions
    ];
  };
  triton = partOfTorch "triton";
  torchaudio = companion "torchaudio";
  torchvision = companion "torchvision";
  # Unlike other extensions, it asks nixpkgs' `config` and not torch.
  causal-conv1d = super.causal-conv1d.override {
    cudaSupport = false;
    rocmSupport = true;
  };
}
// aliasesOf "torch" [
  "torch-bin"
  "torchWithRocm"
  "torchWithoutCuda"
]
// aliasesOf "triton" [
  "triton-bin"
  "triton-no-cuda"
]
// aliasesOf "torchaudio" [ "torchaudio-bin" ]
// aliasesOf "torchvision" [ "torchvision-bin" ]
// lib.genAttrs [ "torchWithCuda" "torchWithVulkan" "torchWithoutRocm" "triton-cuda" ] otherBuild
