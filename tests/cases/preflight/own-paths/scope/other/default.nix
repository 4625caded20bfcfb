{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "other";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "systems";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/other"
      "shared"
    ];
    hash = "sha256-4t6ICU2jGsZ1qUGMzzLlSt2sm9hOWL4W1+I+lrwV49U=";
  };
  postPatch = "substituteInPlace projects/other/secret.txt --replace-fail x y";
})
