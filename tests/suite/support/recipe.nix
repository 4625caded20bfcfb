# A template: `recipe` fills in each word between @ signs.
{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "any";
  version = "@version@";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "@repo@";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBA=";
    # @options@
  };
})
