# What changes in nixpkgs' Python packages, so that all of them use AMD's torch.
{
  lib,
  gpu,
  pins,
  rocmPackages,
  wheels,
}:
self: _:
let
  # The files are in torch.
  partOfTorch =
    pname:
    self.buildPythonPackage {
      inherit pname;
      version = pins.versionOf pname;
      pyproject = false;
      dependencies = [ self.torch ];
      dontUnpack = true;
      installPhase = ''mkdir "$out"'';
      inherit (self.torch) meta;
    };
  aliasesOf = name: aliases: lib.genAttrs aliases (_: self.${name});
  otherBuild = name: throw "This Python has only AMD's build of PyTorch, and no `${name}`.";
in
{
  torch = self.callPackage ./torch.nix {
    inherit
      gpu
      pins
      rocmPackages
      wheels
      ;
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
  torchvision =
    if pins.hasTorchvision then partOfTorch "torchvision" else throw pins.whyNoTorchvision;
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
// aliasesOf "torchvision" [ "torchvision-bin" ]
// lib.genAttrs [ "torchWithCuda" "torchWithVulkan" "torchWithoutRocm" "triton-cuda" ] otherBuild
