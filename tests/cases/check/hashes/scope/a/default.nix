{
  stdenv,
  fetchFromGitHub,
  fetchpatch,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "a";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "a";
    rev = "rocm-${finalAttrs.version}";
    hash = "sha256-ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=";
  };
  patches = [
    (fetchpatch {
      url = "https://example.invalid/one.patch";
      hash = "sha256-FI3pxaekTRnlbNmuGlVL9nhHr7DFj24S+imsfd/KmUA=";
    })
    (fetchpatch {
      url = "https://example.invalid/two.patch";
      hash = "sha256-FI3pxaekTRnlbNmuGlVL9nhHr7DFj24S+imsfd/KmUA=";
    })
  ];
})
