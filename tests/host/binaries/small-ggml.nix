# For `overrideAttrs`: makes a program that bundles ggml fit for two cores.
lib: old: {
  postPatch = old.postPatch or "" + ''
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
  cmakeFlags = old.cmakeFlags ++ [
    (lib.cmakeBool "GGML_CPU_ALL_VARIANTS" false)
    (lib.cmakeBool "GGML_CUDA_FA" false)
    (lib.cmakeFeature "CMAKE_C_FLAGS_RELEASE" "-O0")
    (lib.cmakeFeature "CMAKE_CXX_FLAGS_RELEASE" "-O0")
  ];
  hardeningDisable = [ "fortify" ];
}
