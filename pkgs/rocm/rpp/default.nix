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

mkGpuPackage stdenv.mkDerivation {
  pname = "rpp";
  inherit gpuTargets;
  # Their theme needs the network.
  unsupportedOptions = { inherit buildDocs; };

  buildInputs = [
    boost
    openmp
  ];
  # Its public headers include half's.
  propagatedBuildInputs = [ half ];
  # The CPU variant misses the C library's headers with glibc 2.44.
  includes = [ half ] ++ lib.optional useCPU llvm.rocm-toolchain;
  cmakeOptions = {
    BACKEND = if useCPU then "CPU" else "HIP";
    COMPILER_FOR_HIP = "${clr}/bin/hipcc";
  };

  meta.description = "Primitives for computer vision";
}
