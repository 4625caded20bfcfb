{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "rocprofiler-register";
  version = "10.1";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "rocprofiler-register";
    tag = "therock-${finalAttrs.version}";
    hash = "sha256-CCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCA=";
  };
})
