{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "edited";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "edited";
    tag = "rocm-${finalAttrs.version}";
    extraPostFetch = "rm $out/NAME";
    hash = "sha256-+Fw6sJ4n9MHP7M6yRHQbWdyt3Q+DuEZuhVwrs418cqY=";
  };
})
