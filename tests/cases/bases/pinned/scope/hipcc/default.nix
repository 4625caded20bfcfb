{
  stdenv,
  mkRocmPackage,
  llvm,
}:
mkRocmPackage stdenv.mkDerivation {
  pname = "hipcc";
  pin = "llvm";
  root = "amd/hipcc";
  buildInputs = [ llvm ];
}
