{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "named";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "named";
    tag = "rocm-${finalAttrs.version}";
    name = "source-of-named";
    hash = "sha256-pi9ohmXc/N6/I9DnXiHLmQ5aL0FmfUDIiS6ntkVfFI0=";
  };
})
