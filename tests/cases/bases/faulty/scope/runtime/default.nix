{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "runtime";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "systems";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/runtime"
      "shared"
    ];
    hash = "sha256-2SxqgbL/UAlrzagIhUJ9H1miW19IP3BVUjUEkl0WqyM=";
  };
})
