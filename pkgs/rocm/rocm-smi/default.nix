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

  # The library opens libdrm by name. An earlier entry would be shrunk away.
  postFixup = ''
    find "$out/lib" -maxdepth 1 -type f -name 'lib*.so*' \
      -exec patchelf --add-rpath ${lib.makeLibraryPath [ libdrm ]} {} +
  '';

  meta = {
    description = "The older library and program that monitor AMD GPUs";
    mainProgram = "rocm-smi";
  };
}
