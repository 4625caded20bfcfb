{ stdenv, fetchurl }:
stdenv.mkDerivation (finalAttrs: {
  pname = "mirrored";
  version = "7.2.3";
  src = fetchurl {
    url = "https://example.org/rocm-${finalAttrs.version}.tar.gz";
    hash = "sha256-2mVdsIFFWxdrD8PtRqIjEbdSz4b3OM6+l9onb8RfXEA=";
  };
})
