# An overlay on the scope: each attribute of nixpkgs' ROCm set that ROCm 10 lacks throws, and says what to use.
# As in nixpkgs, these attributes are absent under `allowAliases = false`, so that a scope can be evaluated whole.
{ lib, config }:
let
  advice = {
    hsa-amd-aqlprofile-bin = "Use `aqlprofile`, which is built from source.";
    rocm-bandwidth-test = "Use the one of nixpkgs' own ROCm, from a nixpkgs without the rocm10 overlays.";
    rocm-tests = "Use `nix flake check` in rocm-scope, or a package's `tests`.";
    rocmUpdateScript = "Use `rocm-scope update`, which moves the whole set.";
    rocmlir = "Use `rocmlir-triton`, which takes its place.";
    rocmlir-rock = "Use `rocmlir-triton`, which builds librockCompiler.";
  };
  refuse = name: text: throw "ROCm 10 has no `${name}`. ${text}";
in
_final: _prev: lib.optionalAttrs config.allowAliases (lib.mapAttrs refuse advice)
