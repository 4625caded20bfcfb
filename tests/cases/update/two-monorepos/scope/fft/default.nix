{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "fft";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "libraries";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/fft"
      "shared"
    ];
    hash = "sha256-ee/lzvjgbOjzuobbF1iqKmLK2/Vc4EJt+b+sF3cvkWg=";
  };
})
