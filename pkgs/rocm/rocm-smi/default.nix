{
  lib,
  stdenv,
  mkRocmPackage,
  pkg-config,
  python,
  libdrm,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocm-smi";

  nativeBuildInputs = [ pkg-config ];
  # Python is the interpreter of the program, which imports only the bindings beside it.
  buildInputs = [ python ];
  propagatedBuildInputs = [ libdrm ];

  # Its public headers include libdrm's by this path.
  postInstall = ''
    ln -s ${lib.getDev libdrm}/include/libdrm "$out/include"
  '';

  meta = {
    description = "The older library and program that monitor AMD GPUs";
    mainProgram = "rocm-smi";
  };
}
