{
  half,
  stdenv,
  fetchFromGitLab,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "sibling";
  inherit (half) version;
  src = fetchFromGitLab {
    owner = "amd";
    repo = "sibling";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-C0bOwpgnPazuHvjGfJxdaKqIMMStBr4dWlfoodOHqqI=";
  };
})
