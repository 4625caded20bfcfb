{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "agent";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "rocr_debug_agent";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-1PC8WineBrUQ+apCjx7tupJgErWR/velGOd2p8m9GCQ=";
  };
})
