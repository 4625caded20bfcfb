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
})
