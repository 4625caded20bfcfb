{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "clr";
  version = "10.1";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "clr";
    tag = "therock-${finalAttrs.version}";
    hash = "sha256-BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBA=";
  };
  patches = [
    ./cstdint.patch
    ./no-opt-rocm.patch
  ];
})
