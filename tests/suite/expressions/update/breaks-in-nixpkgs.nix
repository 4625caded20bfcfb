# Only Nix knows that zlib has no such attribute.
{
  stdenv,
  half,
  zlib,
}:
stdenv.mkDerivation {
  name = "extra";
  buildInputs = [ (if half.version == "7.2.3" then zlib else zlib.newer) ];
}
