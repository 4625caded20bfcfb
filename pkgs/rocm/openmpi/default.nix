# nixpkgs' Open MPI, with transports that can read this ROCm's GPU memory.
{
  pkgs,
  clr,
  rocm-core,
  rocm-device-libs,
  rocm-runtime,
}:
let
  ucx = pkgs.ucx.override {
    enableCuda = false;
    enableRocm = true;
    rocmPackages = {
      inherit
        clr
        rocm-core
        rocm-device-libs
        rocm-runtime
        ;
    };
  };
in
pkgs.openmpi.override {
  inherit ucx;
  ucc = pkgs.ucc.override {
    inherit ucx;
    enableCuda = false;
  };
}
