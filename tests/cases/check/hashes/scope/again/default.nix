{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "again";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "a";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=";
  };
})
