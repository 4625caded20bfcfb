{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "a";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "alone";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=";
  };
})
