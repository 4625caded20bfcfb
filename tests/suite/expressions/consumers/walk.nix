# nixpkgs' packages that use ROCm, on a system with `rocmSupport` and the overlay of AMD's binaries: the derivation of each.
{
  lib,
  flake,
  plain,
}:
let
  # A slimmed nixpkgs has no Haskell, and onnxruntime needs this one program of it.
  withoutHaskell = final: _: { shellcheck = final.emptyDirectory; };
  pkgs = import plain.path {
    config.rocmSupport = true;
    config.allowInsecurePredicate = package: lib.getName package == "vllm";
    overlays = [
      withoutHaskell
      flake.overlays.rocm10-bin-gfx1201
    ];
  };
  consumers = [
    "adaptivecpp"
    "blender"
    "btop"
    "cp2k"
    "frugally-deep"
    "hashcat"
    "hyprwhspr-rs"
    "intel-llvm"
    "llama-cpp"
    "llama-cpp-rocm"
    "magma"
    "magma-hip"
    "ollama"
    "ollama-rocm"
    "onednn_2"
    "onnxruntime"
    "openmpi"
    "opensplat"
    "sirius"
    "spfft"
    "spla"
    "stable-diffusion-cpp"
    "ucx"
    "umpire"
    "whisper-cpp"
    "zluda"
  ]
  ++ map (name: "python3Packages.${name}") [
    "accelerate"
    "amd-aiter"
    "amdsmi"
    "bitsandbytes"
    "causal-conv1d"
    "gpuctypes"
    "onnxruntime"
    "tinygrad"
    "torch"
    "torchWithRocm"
    "torchaudio"
    "torchcodec"
    "torchvision"
    "triton"
    "vllm"
  ];
in
{
  derivations = lib.genAttrs consumers (
    path: (lib.getAttrFromPath (lib.splitString "." path) pkgs).drvPath
  );
  browsers =
    map
      (set: [
        set.firefox.drvPath
        set.thunderbird.drvPath
      ])
      [
        pkgs
        (plain.extend withoutHaskell)
      ];
  magmaFlags = pkgs.magma-hip.cmakeFlags;
}
