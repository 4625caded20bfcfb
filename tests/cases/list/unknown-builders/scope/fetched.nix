{ fetchurl }:
fetchurl (finalAttrs: {
  version = "1";
  url = "https://example.org/${finalAttrs.version}.jar";
  hash = "sha256-lsDU71hWpluQ0J2X2kdaI+w/b6vPICTLnJ7xHymJS7g=";
})
