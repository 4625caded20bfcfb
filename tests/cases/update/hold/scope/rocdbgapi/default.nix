{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "rocdbgapi";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "ROCdbgapi";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-EMBf/WdmzM1+784tLXoYSJvtmRvTxDfrSW+ZBgCJSAs=";
  };
})
