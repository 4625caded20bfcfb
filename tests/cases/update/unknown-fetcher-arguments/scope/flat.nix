{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "flat";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "flat";
    tag = "rocm-${finalAttrs.version}";
    recursiveHash = false;
    hash = "sha256-vNqSY1ExlK36HNpu32QyROyf8h8WvirqOw1n/9QHyCs=";
  };
})
