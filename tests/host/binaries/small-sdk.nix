# A scope on a few links into the stand-in's SDK, to try one change without unpacking an archive.
# Most of its libraries are copies of the one that has kernels in solver_lib_gfx1151.kpack.
pkgs: sdk: gpu: change:
let
  small = pkgs.runCommand "small-sdk" { inherit (sdk) version; } ''
    mkdir -p $out/{.kpack,bin,include/{amd_smi,hipblaslt,rocsolver},lib/{cmake/{hipblaslt,rocsolver},opencl},share/amd_smi/amdsmi}
    cd $out
    ln -s ${sdk}/lib/{lib{amdhip64,hsa-runtime64,stdc++}.so.?,rocm_sysdeps} lib
    ln -s ${sdk}/lib/libstdc++.so.6 lib/opencl/libamdocl64.so
    for name in amd_smi hipblaslt rocsolver; do cp ${sdk}/lib/librocsolver.so lib/lib$name.so; done
    cp --no-preserve=mode ${sdk}/.kpack/* .kpack
    touch bin/amd-smi share/amd_smi/amdsmi/__init__.py
    ${change}
  '';
in
pkgs.rocmPackages_10-bin.${gpu}.overrideScope (
  _: prev: {
    sdk = small // {
      inherit (prev.sdk) gpuTargets meta;
    };
  }
)
