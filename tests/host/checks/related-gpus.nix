# A GPU that a scope does not name, and that runs the code of one that it does.
pkgs: libraryScopes:
let
  inherit (import ./lib.nix pkgs) checkWith reaching;
  rocm = libraryScopes.perGpu;
  gemm =
    pkgs.callPackage ../../../pkgs/programs/selftest/compile-step.nix { inherit (rocm) clr; }
      ../../../pkgs/programs/selftest/steps/rocblas.cpp
      {
        inputs = [ rocm.rocblas ];
        libraries = [ "rocblas" ];
      };
  # As the overlay changes llama.cpp and the others.
  program = import ../../../pkgs/programs/adapt.nix pkgs { } (
    pkgs.callPackage (
      { rocmPackages }:
      pkgs.stdenvNoCC.mkDerivation {
        pname = "gemm";
        version = "1";
        dontUnpack = true;
        buildInputs = [ rocmPackages.hipblas-common ];
        installPhase = "install -D ${gemm} $out/bin/gemm";
        dontPatchELF = true;
      }
    ) { rocmPackages = rocm; }
  );
  forGfx1030 = program.override { rocmPackages = rocm.forGpuTargets [ "gfx1030" ]; };
in
{
  related-gpus = reaching "dispatched" { } (
    checkWith pkgs.stdenvNoCC "related-gpus" [ (pkgs.callPackage ../../../pkgs/programs/fake-gpu { }) ]
      ''
        # on GPU,… PROGRAM: a fake GPU computes nothing, so a whole run ends with the status 3.
        on() { without-gpu --gpu ''${1//,/ --gpu } --dispatches dispatches $2 f32 &>log || test $? = 3; }
        used() { test "$(grep Cijk_ dispatches | cut -d ' ' -f 1,2 | sort -u | xargs)" = "$1" || { cat log && exit 1; }; }

        for gpu in gfx1031 gfx1035; do
          if on $gpu ${gemm}; then exit 1; fi
          grep "for GPU arch : $gpu" log
          on $gpu ${forGfx1030}/bin/gemm
          used "0 $gpu"
        done
        # A GPU of its own comes first, and one that is not related is not made to pose.
        on gfx1036,gfx1030 ${forGfx1030}/bin/gemm
        used '1 gfx1030'
        on gfx1201,gfx1031 ${forGfx1030}/bin/gemm
        used '1 gfx1031'
        if on gfx1201 ${forGfx1030}/bin/gemm; then exit 1; fi
        grep -F 'kernels for (gfx1030) was found. This machine has gfx1201.' log
      ''
  );
}
