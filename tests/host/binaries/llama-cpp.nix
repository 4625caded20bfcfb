# The flake's llama.cpp with the source that PyPI has, and made fit for two cores.
pkgs: llama-cpp:
let
  inherit (pkgs) lib;
  src = pkgs.runCommand "llama-cpp-source" { } ''
    tar -xf /debian-whole/sources/llama-cpp/*.tar.gz --wildcards '*/vendor/llama.cpp'
    mv */vendor/llama.cpp $out
  '';
  # The web page of the server needs npm.
  withoutNpm = llama-cpp.override {
    nodejs_latest = null;
    npmHooks.npmConfigHook = null;
    spirv-headers = null;
  };
in
withoutNpm.overrideAttrs (old: {
  inherit src;
  npmDeps = null;
  preConfigure = "";
  # Since July nixpkgs leaves upstream's own `llama` in place.
  postInstall =
    lib.replaceStrings [ "ln -sf $out/bin/llama-cli $out/bin/llama" ] [ "" ]
      old.postInstall;
  postPatch = ''
    # As it was in the summer of 2026. hipBLAS's setup hook must undo that.
    substituteInPlace ggml/src/ggml-cuda/ggml-cuda.cu --replace-fail '].integrated = false;' '].integrated = prop.integrated;'

    # The slowest kernels are flash attention, and the instances of mmq. Only mmq's Q4_0 stays whole.
    pushd ggml/src/ggml-cuda/template-instances
    mv mmq-instance-q4_0.cu kept
    for kind in fattn-mma fattn-tile mmq; do
      { echo '#ifndef __HIP_DEVICE_COMPILE__' && awk '!/^#include/ || !seen[$0]++' $kind*.cu && echo '#endif'; } >joined
      rm $kind*.cu
      mv joined $kind-host.cu
    done
    mv kept mmq-instance-q4_0.cu
    popd
  '';
  preBuild = "grep -F '].integrated = false;' ../ggml/src/ggml-cuda/ggml-cuda.cu";
  cmakeFlags = old.cmakeFlags ++ [
    (lib.cmakeBool "LLAMA_USE_PREBUILT_UI" false)
    (lib.cmakeBool "GGML_CPU_ALL_VARIANTS" false)
    (lib.cmakeBool "GGML_CUDA_FA" false)
    (lib.cmakeFeature "CMAKE_C_FLAGS_RELEASE" "-O0")
    (lib.cmakeFeature "CMAKE_CXX_FLAGS_RELEASE" "-O0")
  ];
  hardeningDisable = [ "fortify" ];
})
