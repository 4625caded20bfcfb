# An overlay for the programs of nixpkgs whose recipes need a change on ROCm 10.
final: prev:
let
  inherit (final) lib;
  onRocm = program: import ../../pkgs/programs/${program}/on-rocm.nix final;
  inherit (final.rocmPackages) clr;
in
{
  llama-cpp = onRocm "llama-cpp" prev.llama-cpp;
  ollama = onRocm "ollama" prev.ollama;
  ollama-rocm = onRocm "ollama" prev.ollama-rocm;
  stable-diffusion-cpp = onRocm "stable-diffusion-cpp" prev.stable-diffusion-cpp;
  whisper-cpp = onRocm "whisper-cpp" prev.whisper-cpp;

  # Its recipe looks for `libamdhip64.so.<major>` in Blender's source.
  blender = prev.blender.override { rocmPackages = import ./named-as-rocm72.nix final.rocmPackages; };

  # Its recipe insists on a GPU of a list that ends with RDNA 2, which MAGMA then ignores: HIP's `GPU_TARGETS` decides.
  # `prev.magma` would throw before it could be overridden.
  magma =
    (final.callPackage (prev.path + "/pkgs/by-name/ma/magma/package.nix") {
      rocmPackages = final.rocmPackages // {
        clr = clr // {
          gpuTargets = [ "gfx900" ];
        };
      };
    }).overrideAttrs
      (
        old:
        lib.optionalAttrs old.passthru.rocmSupport {
          cmakeFlags = old.cmakeFlags ++ [
            (lib.cmakeFeature "GPU_TARGETS" (lib.concatStringsSep ";" clr.localGpuTargets or clr.gpuTargets))
          ];
        }
      );

  # nixpkgs' ROCm runs a related GPU's kernels. On ours, torch would build and then stop at its first product.
  pythonPackagesExtensions = prev.pythonPackagesExtensions ++ [
    (_: python: {
      torch = python.torch.overrideAttrs (
        old:
        let
          inherit (old.passthru) gpuTargetString rocmPackages;
          asked = lib.splitString ";" gpuTargetString;
          inherit (import ../lib/unserved-gpus.nix lib rocmPackages asked) lacking;
          isOnOurs = old.passthru.rocmSupport or false && rocmPackages.clr ? normalizeGpuTargets;
        in
        {
          # A null leaves the derivation as it is.
          unservedGpus =
            if isOnOurs && lacking != [ ] then
              throw "torch is to be built for ${toString lacking}, for which this ROCm has no kernels. In place of `gpuTargets`, name the GPUs in rocm-scope's overlay, as in `overlays.rocm10-${lib.head lacking}`."
            else
              null;
        }
      );
    })
  ];

  # Under `rocmSupport` Firefox and Thunderbird would take an onnxruntime on this ROCm, and no cache has those builds.
  buildMozillaMach =
    options:
    (prev.buildMozillaMach options).override (old: {
      onnxruntime = old.onnxruntime.override { rocmSupport = false; };
    });
}
