{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "base";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "base";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [ "a" ] ++ [ "b" ];
    hash = "sha256-yuZiFy/UULsM1xCnaQecBb/F2ONe+mV27cfQN3r91KI=";
  };
})
