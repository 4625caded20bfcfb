{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "viewer";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "viewer";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-Vq49xGcayKF+HICrEdHW/24gnpSlQpQ05wSA4SiipdI=";
  };
})
