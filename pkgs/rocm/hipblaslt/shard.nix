# hipBLASLt's kernels for one GPU. Nothing of the host library is compiled.
base: target:
(base.override {
  gpuTargets = [ target ];
  buildHost = false;
  buildBenchmarks = false;
  buildSamples = false;
  buildTests = false;
}).overrideAttrs
  (old: {
    pname = "hipblaslt-tensile-${target}";
    # A run path would end up inside compressed code objects, where it cannot be erased.
    env = old.env // {
      NIX_NO_SELF_RPATH = "1";
    };

    installPhase = ''
      # tensilelite can succeed without building for the target.
      if [[ -z $(find Tensile/library -name 'TensileLibrary_lazy_*.dat*') ]]; then
        echo "tensilelite made no index for ${target}." >&2
        exit 1
      fi
      mkdir -p "$out/lib/hipblaslt"
      cp -r Tensile/library "$out/lib/hipblaslt"
    '';
    # GPU code is not for the host's strip and patchelf.
    dontFixup = true;

    meta = old.meta // {
      description = "Kernels of hipBLASLt for ${target}";
    };
  })
