{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "solver";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "solver";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-Alfxwzu0vDqB/3Q5UnaAttjTkU3Pix1cSySmbP6Mh/o=";
  };
})
