{
  stdenv,
  zlib ? null,
}:
stdenv.mkDerivation {
  pname = "supplied";
  version = if zlib != null then "2" else "1";
}
