# Tensile's kernels for one GPU. Nothing of the host library is compiled.
base: target:
(base.override {
  gpuTargets = [ target ];
  buildBenchmarks = false;
  buildTests = false;
  # Kernels do not use it, and it would tie this shard to the scope's other targets.
  withHipBlasLt = false;
}).overrideAttrs
  (old: {
    pname = "rocblas-tensile-${target}";
    # A run path would end up inside compressed code objects, where it cannot be erased.
    env = old.env // {
      NIX_NO_SELF_RPATH = "1";
    };

    # On the GPUs of this list rocBLAS uses other kernels than Tensile's.
    preBuild = old.preBuild or "" + ''
      if grep -E '^ROCBLAS_TENSILE_ARCH_SKIPLIST:[A-Z]*=(.*;)?${target}(;|$)' CMakeCache.txt; then
        mkdir -p "$out/lib/rocblas/library"
        exit 0
      fi
    '';
    buildFlags = [ "TENSILE_LIBRARY_TARGET" ];
    installPhase = ''
      # Tensile can succeed without building for the target.
      if [[ -z $(find Tensile/library -name TensileLibrary_lazy_${target}.dat) ]]; then
        echo "Tensile made no index for ${target}." >&2
        exit 1
      fi
      # The manifest lists paths of this build, and nothing reads it later.
      find Tensile/library -name TensileManifest.txt -delete
      mkdir -p "$out/lib/rocblas"
      cp -r Tensile/library "$out/lib/rocblas"
    '';
    # GPU code is not for the host's strip and patchelf.
    dontFixup = true;

    meta = old.meta // {
      description = "GEMM kernels of rocBLAS for ${target}";
    };
  })
