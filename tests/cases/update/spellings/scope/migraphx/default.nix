{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "migraphx";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "migraphx";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-ofriTu7TS41RdCUfs60T5kMx8Mc8hieNqx0HfG2j40Q=";
  };
})
