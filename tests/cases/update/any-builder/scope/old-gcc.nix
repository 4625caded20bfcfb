{ gcc13Stdenv, fetchFromGitHub }:
gcc13Stdenv.mkDerivation (finalAttrs: {
  pname = "old-gcc";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "old-gcc";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-gwnPVSjyKTPXVhjsJ/sl+G9JYJf1+TaRcxwscyYaE/0=";
  };
})
