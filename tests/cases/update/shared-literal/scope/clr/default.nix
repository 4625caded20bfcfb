{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "clr";
  version = import ../version.nix;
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
})
