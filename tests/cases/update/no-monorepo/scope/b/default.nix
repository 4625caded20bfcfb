{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "b";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "busy";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-PiPoFgA5WUoziU9lZOGxNIu9egCI1CxKy3PurtWcAJ0=";
  };
})
