{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "twin";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "twin";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-sbiGzl9XUKAK490ANwKhbkkW5oMJh+AwlMu/aZyw+uE=";
  };
})
