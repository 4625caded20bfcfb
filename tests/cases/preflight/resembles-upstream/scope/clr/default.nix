{ stdenv, fetchFromGitHub }:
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
    hash = "sha256-lrFUWvwywChJBCXxr15HSjYKTtxVJmsQe5zYb/rxbM4=";
  };
  sourceRoot = "${finalAttrs.src.name}/projects/clr";
  patches = [
    ./merged.patch
    ./fuzzy.patch
    ./moved.patch
  ];
})
