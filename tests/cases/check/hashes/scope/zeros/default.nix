{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "zeros";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "zeros";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
  };
})
