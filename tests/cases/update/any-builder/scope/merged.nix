{
  lib,
  stdenv,
  fetchFromGitHub,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "merged";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "merged";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-BhOlHrH6oM1TBQ3eSDNy79q1tonx7xcv6pbBuIoM/pc=";
  };
})
// lib.optionalAttrs stdenv.cc.isClang { x = 1; }
