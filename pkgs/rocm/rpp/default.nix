{
  lib,
  stdenv,
  mkGpuPackage,
  boost,
  clr,
  half,
  llvm,
  openmp,
  gpuTargets ? null,
  useCPU ? false,
  buildDocs ? false,
}:

mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "rpp";
  inherit gpuTargets;
  # Their theme needs the network.
  unsupportedOptions = { inherit buildDocs; };

  edits = [
    {
      # Its public headers include half's, which a dependent's compiler must be told of.
      file = "CMakeLists.txt";
      from = "set_target_properties(\${PROJECT_NAME} PROPERTIES POSITION_INDEPENDENT_CODE ON)";
      to = ''
        set_target_properties(''${PROJECT_NAME} PROPERTIES POSITION_INDEPENDENT_CODE ON)
        target_include_directories(''${PROJECT_NAME} SYSTEM INTERFACE ${half}/include)'';
    }
  ];

  buildInputs = [
    boost
    openmp
  ];
  propagatedBuildInputs = [ half ];
  # The CPU variant misses the C library's headers with glibc 2.44.
  includes = [ half ] ++ lib.optional useCPU llvm.rocm-toolchain;
  cmakeOptions = {
    BACKEND = if useCPU then "CPU" else "HIP";
    # It needs the targets of HIP's package, and would find clr's FindHIP.cmake in its place.
    CMAKE_MODULE_PATH = "";
  };
  postConfigure = lib.optionalString (!useCPU) ''
    if ! grep -rq --include=rpp_backend.h 'RPP_BACKEND_HIP 1' .; then
      echo "rpp found no HIP, and would be built for the CPU alone." >&2
      exit 1
    fi
  '';

  meta.description = "Primitives for computer vision";
}
