{
  stdenv,
  indilib ? indilib,
}:
stdenv.mkDerivation {
  pname = "e";
  version = "1";
  buildInputs = [ indilib ];
}
