# Two hashes that belong to no pin. The second is made from the first, as `cargoDeps` is from `src`.
{
  stdenv,
  half,
  fetchurl,
  runCommand,
}:
let
  data = fetchurl {
    url = "@url@/ROCm/half/releases/download/rocm-${half.version}/data.txt";
    hash = "@data@";
  };
  vendored = runCommand "vendored" {
    src = data;
    outputHash = "@vendored@";
    outputHashMode = "flat";
  } "tr a-z A-Z <$src >$out";
in
stdenv.mkDerivation {
  name = "extra";
  dontUnpack = true;
  passthru = { inherit data vendored; };
}
