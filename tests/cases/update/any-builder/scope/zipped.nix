{ stdenv, fetchzip }:
stdenv.mkDerivation (finalAttrs: {
  pname = "zipped";
  version = "7.2.3";
  src = fetchzip {
    url = "https://github.com/ROCm/zipped/archive/refs/tags/rocm-${finalAttrs.version}.zip";
    hash = "sha256-w74QzzdGunWs4gLyCQ3WQOdX+Aea3FJY7w9/fQoZ9eI=";
  };
})
