{
  stdenv,
  fetchFromGitHub,
  buildTests ? false,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "solver";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "solver";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-KuLw3suB/B7Hsdy8GZErGWBeMStyUmjwHenWYU0tiSY=";
  };
  samples =
    if buildTests then
      fetchFromGitHub {
        owner = "ROCm";
        repo = "samples";
        tag = "rocm-${finalAttrs.version}";
        hash = "sha256-t0PL4bsQcDNFhpR3StcUbew/M5NGgDFZ4sWPVeKsZ9w=";
      }
    else
      null;
  passthru.testData = fetchFromGitHub {
    owner = "ROCm";
    repo = "data";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-xQmh5yjwGYmeSkBQOsYoctk3PGp3GcSAVJQafowpiBU=";
  };
})
