{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "fake";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "fake";
    rev = "rocm-${finalAttrs.version}";
    hash = "";
  };
})
