{
  stdenv,
  mkGpuPackage,
  python3,
  clr,
  gpuTargets ? null,
}:
let
  # HIPRT's own list. It would take the wavefronts of gfx950 for half their size.
  supportedGpus = [
    "gfx900"
    "gfx902"
    "gfx904"
    "gfx906"
    "gfx908"
    "gfx909"
    "gfx90a"
    "gfx90c"
    "gfx942"
    "gfx1010"
    "gfx1011"
    "gfx1012"
    "gfx1013"
    "gfx1030"
    "gfx1031"
    "gfx1032"
    "gfx1033"
    "gfx1034"
    "gfx1035"
    "gfx1036"
    "gfx1100"
    "gfx1101"
    "gfx1102"
    "gfx1103"
    "gfx1150"
    "gfx1151"
    "gfx1152"
    "gfx1153"
    "gfx1200"
    "gfx1201"
  ];
in
mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "hiprt";
  inherit supportedGpus;
  # Renderers need no other library with GPU code, so the general scope serves every GPU that it can.
  gpuTargets =
    if gpuTargets == null || gpuTargets == [ ] then
      clr.localGpuTargets or supportedGpus
    else
      gpuTargets;
  gpuVariables = [ ];

  edits =
    map
      (file: {
        # It opens the HIP runtime by path.
        inherit file;
        from = "/opt/rocm/hip/lib/";
        to = "${clr}/lib/";
      })
      [
        "contrib/Orochi/contrib/hipew/src/hipew.cpp"
        "hiprt/hiprt_libpath.h"
      ]
    ++ [
      {
        # The scripts that compile the kernels have a fixed list of GPUs.
        file = "scripts/bitcodes/common_tools.py";
        from = "def getAMDGPUArchs(";
        to = ''
          def getAMDGPUArchs(*_):
              return __import__("os").environ["gpuTargetList"].split()
          def getAllAMDGPUArchs('';
      }
      {
        # The script has no interpreter line, and cmake would go on if it failed to start.
        file = "CMakeLists.txt";
        from = "COMMAND \${CMAKE_CURRENT_SOURCE_DIR}/tools/bakeKernel.sh";
        to = "COMMAND_ERROR_IS_FATAL ANY COMMAND bash tools/bakeKernel.sh";
      }
    ];

  nativeBuildInputs = [ python3 ];
  buildInputs = [ clr ];
  cmakeOptions = {
    BITCODE = true;
    PRECOMPILE = true;
    BAKE_COMPILED_KERNEL = false;
    BAKE_KERNEL = false;
    FORCE_DISABLE_CUDA = true;
    # The tests need a GPU.
    NO_UNITTEST = true;
  };

  # The libraries land in bin, and only under names with their version.
  postInstall = ''
    mkdir -p "$out/lib"
    mv "$out"/bin/* "$out/lib"
    cp ../scripts/bitcodes/*_amd_lib_linux.bc "$out/lib"
    (cd "$out/lib" && ln -s libhiprt?*64.so libhiprt64.so)
  '';

  meta.description = "Ray tracing for HIP";
}
