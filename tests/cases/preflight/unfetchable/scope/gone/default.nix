{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "gone";
  version = "6.0.0";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "half";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-KDu53u8C5oQ6v7U476HspwgBvYpwHD+YGR4SNJYzkkc=";
  };
  postPatch = "patchShebangs bin";
})
