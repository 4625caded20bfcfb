# The self-test of a Python with torch.
{
  lib,
  callPackage,
  python,
  gpus,
  sdk,
}:
let
  # Isolated, so that no other torch is imported.
  commandOf = step: [
    (lib.getExe python)
    "-I"
    "${./steps/torch_steps.py}"
    step
  ];
  stepOf = name: advice: {
    inherit advice name;
    command = commandOf name;
  };
in
callPackage ./with-steps.nix { } {
  inherit gpus sdk;
  name = "pytorch-selftest";
  subject = "PyTorch ${python.torch.version}";
  attribute = "pytorch.selftest";
  # Each step imports torch, and MIOpen compiles its kernels at first use.
  seconds = 300;
  listGpus = commandOf "gpus";
  steps = [
    (stepOf "product" "again with TORCH_BLAS_PREFER_HIPBLASLT=0, and with ROCM_KPACK_DEBUG=1.")
    (stepOf "convolution" "again with a HOME that can be written to, where MIOpen keeps its kernels, and with MIOPEN_LOG_LEVEL=5.")
    (stepOf "attention" "again without TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL, and with AMD_LOG_LEVEL=1.")
  ];
}
