# What Kyojin takes from nixpkgs' torch, and from the ROCm that it was built with.
{ symlinkJoin, python3Packages }:
let
  torch = python3Packages.torchWithRocm;
  rocm = torch.rocmPackages;
in
{
  inherit torch;
  inherit (rocm) clr;
  modules = map (name: python3Packages.${name}) (import ./modules.nix);

  # torch wants one root, and setup.py takes one further include directory.
  rocmHome = symlinkJoin {
    name = "kyojin-rocm-home";
    paths = with rocm; [
      clr
      hipblas
      hipblas-common
      hipblaslt
      hipcub
      hiprand
      hipsolver
      hipsparse
      rocblas
      rocm-comgr
      rocm-core
      rocm-device-libs
      rocm-runtime
      rocprim
      rocrand
      rocsolver
      rocsparse
      rocthrust
      python3Packages.pybind11
    ];
    postBuild = ''rm -rf "$out/nix-support"'';
  };

  bitcode = "${rocm.rocm-device-libs}/amdgcn/bitcode";
  defaults = {
    TRITON_LIBHIP_PATH = "${rocm.clr}/lib/libamdhip64.so";
    EXL3_EXPANDABLE_SEGMENTS = "0";
  };
}
