{
  stdenv,
  fetchFromGitHub,
  cmake,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "b";
  version = cmake.version;
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "b";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-PiPoFgA5WUoziU9lZOGxNIu9egCI1CxKy3PurtWcAJ0=";
  };
})
