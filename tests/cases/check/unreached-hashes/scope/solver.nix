{
  stdenv,
  fetchFromGitHub,
  fetchFromGitLab,
  buildTests ? false,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "solver";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "solver";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-oRrgZGnGN0DXsOz4AvKCoNRulPMaZU3808DcbcJ3+QQ=";
  };
  samples =
    if buildTests then
      fetchFromGitHub {
        owner = "ROCm";
        repo = "samples";
        tag = "rocm-${finalAttrs.version}";
        hash = "sha256-oRrgZGnGN0DXsOz4AvKCoNRulPMaZU3808DcbcJ3+QQ=";
      }
    else
      null;
  passthru.testData = fetchFromGitLab {
    owner = "amd";
    repo = "data";
    tag = "v1";
    hash = "";
  };
})
