# The self-test of a llama.cpp, with the scope that it was built on.
{
  lib,
  callPackage,
  runCommand,
  llama-cpp,
  rocmPackages,
  sdk,
}:
let
  inherit (rocmPackages) clr;
  compile = callPackage ./compile-step.nix { inherit clr; };
  withLlama = {
    inputs = [ llama-cpp ];
    libraries = [
      "ggml"
      "ggml-base"
      "llama"
    ];
  };
  models = lib.genAttrs [ "f16" "q4_0" ] (
    type:
    runCommand "tiny-${type}.gguf" { } ''${compile ./steps/tiny-model.cpp withLlama} "$out" ${type}''
  );
in
callPackage ./with-steps.nix { } {
  inherit sdk;
  name = "llama-cpp-selftest";
  subject = "llama.cpp ${llama-cpp.version} on ROCm ${clr.version}";
  attribute = "llama-cpp${lib.optionalString (!rocmPackages ? sdk) "-from-source"}.selftest";
  gpus = clr.localGpuTargets or clr.gpuTargets;
  seconds = 55;
  listGpus = [ (compile ./steps/gpus.cpp { }) ];
  steps = lib.mapAttrsToList (type: model: {
    name = "logits in ${type}";
    command = [
      (compile ./steps/logits.cpp withLlama)
      "${llama-cpp}/bin"
      model
    ];
    advice = "the GPU's plain `selftest`. If that passes, the fault is in llama.cpp: try a newer nixpkgs.";
  }) models;
  passthru = { inherit models; };
}
