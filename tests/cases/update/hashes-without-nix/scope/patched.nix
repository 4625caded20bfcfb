{
  stdenv,
  fetchFromGitHub,
  fetchpatch,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "patched";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "patched";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-kCNU+SEQzE1SBmtyCEd6rVNpJTQoMH1B3sJeAHhu5S0=";
  };
  patches = [
    (fetchpatch {
      url = "https://example.org/rocm-${finalAttrs.version}/x.patch";
      hash = "sha256-k01F6qoq5GbJjWRLv5JQc+pixr+HrJLcdZFT+5e9xZ0=";
    })
    (fetchpatch {
      url = "https://example.org/fixed.patch";
      sha256 = "sha256-5PlQGNPiKquDtWm+wa/csxFoeOWSgcjoq63VpZmvdfU=";
    })
  ];
})
