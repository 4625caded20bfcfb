# The scope with five packages that have each lost something.
{
  lib,
  pkgs,
  rocm,
}:
rocm.overrideScope (
  _: previous: {
    rocfft = previous.rocfft.overrideAttrs (old: {
      buildInputs = lib.remove pkgs.sqlite old.buildInputs;
    });
    # Its flags still name the compiler's path.
    hipfort = previous.hipfort.overrideAttrs (old: {
      nativeBuildInputs = lib.remove pkgs.gfortran old.nativeBuildInputs;
    });
    roctracer = previous.roctracer.override {
      python3 = pkgs.python3 // {
        withPackages = _: pkgs.python3;
      };
    };
    rocm-smi = previous.rocm-smi.overrideAttrs (old: {
      propagatedBuildInputs = [ ];
      buildInputs = old.buildInputs ++ [ pkgs.libdrm ];
    });
    rocm-core = previous.rocm-core.overrideAttrs {
      setupHook = pkgs.writeText "hook" "export ROCM_VERSION=1 ; export ROCM_BUILD_ID=2";
    };
  }
)
