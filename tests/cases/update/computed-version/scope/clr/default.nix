{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "clr";
  version = builtins.replaceStrings [ "rocm-" ] [ "" ] finalAttrs.src.rev;
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "systems";
    rev = "rocm-7.2.3";
    sparseCheckout = [
      "projects/clr"
      "shared"
    ];
    hash = "sha256-0bAe4hRjUeN9S3Zj98tMnAxgCsXju/gDR7LoAryxcsY=";
  };
})
