{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "rooted";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "systems";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/rooted"
      "shared"
    ];
    hash = "sha256-UqMWByp9WMYU4knoKtaju9gAlbbJgnUBOxwAaTnEfIs=";
  };
  sourceRoot = "source/projects/elsewhere";
})
