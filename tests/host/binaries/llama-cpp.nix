# nixpkgs' recipe of llama.cpp on a scope, with the source that PyPI has, and made fit for two cores.
pkgs: scope:
let
  inherit (pkgs) lib;
  programs = import ../../../nix/gpu-programs.nix (
    pkgs // { rocmPackages_10-bin.gfx1151 = scope; }
  ) "gfx1151";
  src = pkgs.runCommand "llama-cpp-source" { } ''
    tar -xf /debian-whole/sources/llama-cpp/*.tar.gz --wildcards '*/vendor/llama.cpp'
    mv */vendor/llama.cpp $out
  '';
  # The web page of the server needs npm.
  withoutNpm = programs.llama-cpp.override {
    nodejs_latest = null;
    npmHooks.npmConfigHook = null;
    spirv-headers = null;
  };
in
withoutNpm.overrideAttrs (old: {
  inherit src;
  npmDeps = null;
  preConfigure = "";
  # The slowest kernels are flash attention, and the instances of mmq and mmf. Only mmq's Q4_0 stays whole.
  postPatch = ''
    pushd ggml/src/ggml-cuda/template-instances
    mv mmq-instance-q4_0.cu kept
    for kind in fattn-mma fattn-tile mmf mmq; do
      { echo '#ifndef __HIP_DEVICE_COMPILE__' && awk '!/^#include/ || !seen[$0]++' $kind*.cu && echo '#endif'; } >joined
      rm $kind*.cu
      mv joined $kind-host.cu
    done
    mv kept mmq-instance-q4_0.cu
    popd
  '';
  cmakeFlags = old.cmakeFlags ++ [
    (lib.cmakeBool "LLAMA_USE_PREBUILT_UI" false)
    (lib.cmakeBool "GGML_CPU_ALL_VARIANTS" false)
    (lib.cmakeBool "GGML_CUDA_FA" false)
    (lib.cmakeFeature "CMAKE_C_FLAGS_RELEASE" "-O0")
    (lib.cmakeFeature "CMAKE_CXX_FLAGS_RELEASE" "-O0")
  ];
  hardeningDisable = [ "fortify" ];
})
