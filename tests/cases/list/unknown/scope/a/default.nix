{
  stdenv,
  fetchFromGitHub,
  cmake,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "a";
  inherit (cmake) version;
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "a";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=";
  };
})
