{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "docs";
  version = "1.34.0";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "docs";
    rev = "v${finalAttrs.version}";
    hash = "sha256-RrQrQinNejnFZOeAu2Zai95P33IgB+hHPxZ/5T7UuZU=";
  };
})
