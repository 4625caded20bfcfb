# mkGpuPackage: mkRocmPackage for a project that is built for GPUs. docs/recipes.md lists its attributes.
{
  lib,
  mkRocmPackage,
  clr,
  rocm-cmake,
}:

mkDerivation: recipe:
mkRocmPackage mkDerivation (
  finalAttrs:
  let
    attrs = lib.toFunction recipe finalAttrs;
    wanted = clr.normalizeGpuTargets (
      lib.defaultTo (clr.localGpuTargets or clr.gpuTargets) attrs.gpuTargets or null
    );
    gpuTargets = lib.intersectLists (attrs.supportedGpus or wanted) wanted;
    supportsTargetArches = gpuTargets != [ ];
    # With no GPU that it supports, one stands in, so that the host part is still built.
    builtFor = if supportsTargetArches then gpuTargets else lib.take 1 attrs.supportedGpus;

    common = {
      CMAKE_C_COMPILER = "${clr}/bin/amdclang";
      CMAKE_CXX_COMPILER = "${clr}/bin/amdclang++";
      CMAKE_HIP_COMPILER = "${clr}/bin/amdclang++";
      CMAKE_MODULE_PATH = "${clr}/lib/cmake/hip";
      # There is no merged root, and clr stands for it.
      CMAKE_HIP_COMPILER_ROCM_ROOT = clr;
      HIP_ROOT_DIR = clr;
      ROCM_PATH = clr;
    };
    # By path: as an input, gfortran's wrapper would take over from the toolchain.
    fortran = lib.optionalAttrs (attrs ? fortran) {
      CMAKE_Fortran_COMPILER = "${attrs.fortran}/bin/gfortran";
      CMAKE_Fortran_COMPILER_AR = "${attrs.fortran}/bin/ar";
      CMAKE_Fortran_COMPILER_RANLIB = "${attrs.fortran}/bin/ranlib";
    };
  in
  removeAttrs attrs [
    "fortran"
    "gpuTargets"
    "gpuVariables"
    "hostOnlyOptions"
    "supportedGpus"
  ]
  // {
    pname = attrs.pname + clr.gpuArchSuffix;
    pin = attrs.pin or attrs.pname;
    gpuTargetList = toString builtFor;
    nativeBuildInputs = [
      clr
      rocm-cmake
    ]
    ++ attrs.nativeBuildInputs or [ ];
    cmakeOptions =
      common
      // fortran
      // lib.genAttrs (attrs.gpuVariables or [
        "AMDGPU_TARGETS"
        "GPU_TARGETS"
      ]
      ) (_: builtFor)
      // attrs.cmakeOptions or { }
      // lib.optionalAttrs (!supportsTargetArches) (attrs.hostOnlyOptions or { });
    passthru = {
      inherit gpuTargets supportsTargetArches;
    }
    // attrs.passthru or { };
  }
)
