{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "triton";
  version = "0.11.1b";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "triton";
    rev = finalAttrs.version;
    hash = "sha256-t5M+1hgNniiVqdLfiF4qi5LpmKPBYpdYH1uGmNqs9JI=";
  };
})
