{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "half";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "half";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-oRrgZGnGN0DXsOz4AvKCoNRulPMaZU3808DcbcJ3+QQ=";
  };
  postPatch =
    let
      esmi = fetchFromGitHub {
        owner = "ROCm";
        repo = "esmi";
        rev = "esmi-4.2";
        hash = "sha256-bLEqRbleKu9Dff6b12lc9PggjdK88gDdhiLJvWcU4oo=";
      };
      data = fetchFromGitHub {
        owner = "ROCm";
        repo = "data";
        rev = "rocm-${finalAttrs.version}";
        hash = "sha256-Om6weQ85rIfJTzhWst0sXREOaBFgImGpqSPTuyOtyLc=";
      };
    in
    "cp ${esmi} ${data} .";
})
