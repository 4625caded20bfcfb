{ stdenv, fetchgit }:
stdenv.mkDerivation (finalAttrs: {
  pname = "git";
  version = "7.2.3";
  src = fetchgit {
    url = "https://github.com/ROCm/half.git";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-6CT4gSFYyakUtTcGLMlXgEyF2LnBUbtbfdngVQxIgDM=";
  };
})
