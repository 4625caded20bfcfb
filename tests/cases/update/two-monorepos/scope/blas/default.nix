{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "blas";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "libraries";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/blas"
      "shared"
    ];
    hash = "sha256-uU+YIr/FZlZBjB5VT47fEJFEQjHFONTXUbYznYet3AU=";
  };
})
