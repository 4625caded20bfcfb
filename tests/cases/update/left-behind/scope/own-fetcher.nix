{ stdenv, fetchFromAmd }:
stdenv.mkDerivation (finalAttrs: {
  pname = "own-fetcher";
  version = "7.2.3";
  src = fetchFromAmd {
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-6k2QuQyHGSgYMKd03Qx4XnJzsS3W1RlXzBz+x4jA5ic=";
  };
})
