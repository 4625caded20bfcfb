{
  lib,
  stdenv,
  mkGpuPackage,
  python3,
  elfutils,
  clr,
  rocdbgapi,
  gpuTargets ? null,
}:

mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "rocr-debug-agent";
  inherit gpuTargets;

  nativeBuildInputs = [ python3 ];
  buildInputs = [
    elfutils
    rocdbgapi
  ];
  cmakeOptions.HIP_PATH = clr;
  # The sources of its tests.
  postInstall = ''rm -rf "$out/src"'';

  meta = {
    description = "Prints the state of GPU threads when a program faults";
    license = lib.licenses.ncsa;
  };
}
