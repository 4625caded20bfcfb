{
  stdenv,
  gpuTargets ? [ ],
}:
stdenv.mkDerivation {
  pname = "empty";
  version = "1.0";
  passthru = { inherit gpuTargets; };
}
