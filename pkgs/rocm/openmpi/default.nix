# nixpkgs' Open MPI, with transports that can read this ROCm's GPU memory. It takes that
# recipe's arguments too.
{
  pkgs,
  clr,
  rocm-core,
  rocm-device-libs,
  rocm-runtime,
  ...
}@arguments:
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
  ucc = pkgs.ucc.override {
    inherit ucx;
    enableCuda = false;
  };
  forOpenmpi = removeAttrs arguments [
    "pkgs"
    "clr"
    "rocm-core"
    "rocm-device-libs"
    "rocm-runtime"
  ];
in
pkgs.openmpi.override ({ inherit ucc ucx; } // forOpenmpi)
