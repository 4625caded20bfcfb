{
  stdenv,
  fetchFromGitHub,
  runtime,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "clr";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "systems";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/clr"
      "shared"
    ];
    hash = "sha256-0bAe4hRjUeN9S3Zj98tMnAxgCsXju/gDR7LoAryxcsY=";
  };
  buildInputs = [ runtime ];
})
