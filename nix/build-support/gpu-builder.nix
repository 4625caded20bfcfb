# mkGpuPackage: mkRocmPackage for a project that is built for GPUs. docs/recipes.md lists its attributes.
{
  lib,
  mkRocmPackage,
  sources,
  clr,
  rocm-cmake,
}:
let
  inherit (import ../lib/gpu-table.nix) supportedBy;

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
  # By path: as a native input, gfortran's wrapper would take over from the toolchain.
  fortranOptions = fortran: {
    CMAKE_Fortran_COMPILER = "${fortran}/bin/gfortran";
    CMAKE_Fortran_COMPILER_AR = "${fortran}/bin/ar";
    CMAKE_Fortran_COMPILER_RANLIB = "${fortran}/bin/ranlib";
  };

  extendDrvArgs =
    _finalAttrs: attrs:
    let
      project = attrs.pin or attrs.pname;
      # nixpkgs' recipes take an empty list for the default.
      asked = lib.defaultTo [ ] attrs.gpuTargets or null;
      wanted = clr.normalizeGpuTargets (
        if asked == [ ] then clr.localGpuTargets or clr.gpuTargets else asked
      );
      supportedInTable = supportedBy.${project} or supportedBy.${attrs.pname} or lib.id;
      supported = lib.defaultTo (supportedInTable wanted) attrs.supportedGpus or null;
      gpuTargets = lib.intersectLists supported wanted;
      supportsTargetArches = gpuTargets != [ ];

      # With no GPU that it supports, one stands in, so that the host part is still built.
      firstSupported =
        if supported == [ ] then
          throw "${attrs.pname} has no `supportedGpus`, so it needs a `standInGpu`."
        else
          lib.head supported;
      standIn = clr.normalizeGpuTargets [ (attrs.standInGpu or firstSupported) ];
      builtFor = if supportsTargetArches then gpuTargets else standIn;
      fortran = attrs.fortran or null;
      gpuVariables =
        attrs.gpuVariables or [
          "AMDGPU_TARGETS"
          "GPU_TARGETS"
        ];
    in
    # The pin is not named after the GPUs. A recipe that brings its own source may have none.
    lib.optionalAttrs (!(attrs ? src) || sources ? ${project}) { pin = project; }
    // {
      pname = attrs.pname + clr.gpuArchSuffix;
      gpuTargetList = toString builtFor;
      nativeBuildInputs = [
        clr
        rocm-cmake
      ]
      ++ attrs.nativeBuildInputs or [ ];
      # Unless its setup hook has run, the wrapper ignores the other inputs' libraries.
      buildInputs = attrs.buildInputs or [ ] ++ lib.optional (fortran != null) fortran;
      cmakeOptions =
        common
        // lib.optionalAttrs (fortran != null) (fortranOptions fortran)
        // lib.genAttrs gpuVariables (_: builtFor)
        // attrs.cmakeOptions or { }
        // lib.optionalAttrs (!supportsTargetArches) (attrs.hostOnlyOptions or { });
      passthru = {
        inherit gpuTargets supportsTargetArches;
      }
      // attrs.passthru or { };
    };
in
mkDerivation:
lib.extendMkDerivation {
  constructDrv = mkRocmPackage mkDerivation;
  excludeDrvArgNames = [
    "fortran"
    "gpuTargets"
    "gpuVariables"
    "hostOnlyOptions"
    "standInGpu"
    "supportedGpus"
  ];
  inherit extendDrvArgs;
}
