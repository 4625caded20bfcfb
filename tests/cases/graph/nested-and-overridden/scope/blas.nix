{
  stdenv,
  clr,
  withKernels ? false,
}:
stdenv.mkDerivation {
  pname = "blas";
  version = "1";
  inherit withKernels;
  buildInputs = [ clr ];
}
