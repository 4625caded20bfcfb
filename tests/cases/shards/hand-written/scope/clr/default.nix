{
  stdenv,
  localGpuTargets ? null,
}:
stdenv.mkDerivation {
  pname = "clr";
  version = "1.0";
  passthru = { inherit localGpuTargets; };
}
