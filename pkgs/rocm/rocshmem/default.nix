{
  lib,
  stdenv,
  mkGpuPackage,
  mpi,
  rocm-core,
  rocm-runtime,
  gpuTargets ? null,
  withMpi ? true,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocshmem";
  inherit gpuTargets;

  edits = [
    {
      # This command inherits no include path.
      file = "cmake/DeviceBitcode.cmake";
      from = "-I\${CMAKE_CURRENT_SOURCE_DIR}/src\n";
      to = "-I\${CMAKE_CURRENT_SOURCE_DIR}/src -I${lib.getDev rocm-runtime}/include\n";
    }
  ];

  buildInputs = [ rocm-runtime ] ++ lib.optional withMpi mpi;
  cmakeOptions = {
    CMAKE_CXX_COMPILER = "hipcc";
    CMAKE_POSITION_INDEPENDENT_CODE = true;
    ROCM_VERSION = rocm-core.ROCM_LIBPATCH_VERSION;
    BUILD_EXAMPLES = false;
    USE_IPC = true;
    USE_RO = withMpi;
    USE_EXTERNAL_MPI = withMpi;
    USE_SINGLE_NODE = !withMpi;
  };

  meta.description = "OpenSHMEM from inside GPU kernels";
}
