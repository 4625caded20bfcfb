{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "behind";
  version = "6.3.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "behind";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-sbiGzl9XUKAK490ANwKhbkkW5oMJh+AwlMu/aZyw+uE=";
  };
})
