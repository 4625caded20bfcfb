{
  stdenv,
  mkGpuPackage,
  python3,
  clr,
  gpuTargets ? null,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "hiprt";
  inherit gpuTargets;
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
    ];
  scripts = [ "tools" ];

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
