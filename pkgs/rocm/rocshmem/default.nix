{
  lib,
  stdenv,
  mkGpuPackage,
  mpi,
  rocm-core,
  rocm-runtime,
  gpuTargets ? null,
  withMpi ? true,
  # nixpkgs' name for `withMpi`.
  useMpi ? withMpi,
  useReverseOffload ? useMpi,
  buildExamples ? false,
}:

mkGpuPackage stdenv.mkDerivation {
  pname = "rocshmem";
  inherit gpuTargets;

  edits = [
    {
      # This command inherits no include path.
      file = "cmake/DeviceBitcode.cmake";
      from = "-Xclang -mcode-object-version=none";
      to = "-I${lib.getDev rocm-runtime}/include -Xclang -mcode-object-version=none";
    }
  ];

  buildInputs = [ rocm-runtime ] ++ lib.optional useMpi mpi;
  cmakeOptions = {
    CMAKE_CXX_COMPILER = "hipcc";
    CMAKE_POSITION_INDEPENDENT_CODE = true;
    ROCM_VERSION = rocm-core.ROCM_LIBPATCH_VERSION;
    # cmake would leave them out without a word.
    BUILD_EXAMPLES = lib.throwIf (
      buildExamples && !useMpi
    ) "rocshmem's `buildExamples` needs `useMpi`." buildExamples;
    USE_IPC = true;
    USE_RO = useReverseOffload;
    USE_EXTERNAL_MPI = useMpi;
    USE_SINGLE_NODE = !useMpi;
  };

  meta.description = "OpenSHMEM from inside GPU kernels";
}
