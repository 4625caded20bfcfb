{
  lib,
  stdenv,
  mkRocmPackage,
  bison,
  flex,
  perl,
  pkg-config,
  python3,
  texinfo,
  babeltrace,
  expat,
  glibc,
  gmp,
  mpfr,
  ncurses,
  sourceHighlight,
  zlib,
  zstd,
  rocdbgapi,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rocgdb";
  useCmake = false;

  # The install runs the scripts of the top directory.
  postPatch = ''
    for file in *; do
      if [[ -f $file ]]; then patchShebangs --build "$file"; fi
    done
  '';

  nativeBuildInputs = [
    bison
    flex
    perl
    pkg-config
    python3
    texinfo
  ];
  buildInputs = [
    babeltrace
    expat
    gmp
    mpfr
    ncurses
    python3
    rocdbgapi
    sourceHighlight
    zlib
    zstd
  ];
  includes = [
    expat
    ncurses
    zlib
    zstd
  ];
  # These replace configure's default.
  compileFlags = [ "-O2" ];

  configureFlags = [
    "--program-prefix=roc"
    "--enable-targets=${stdenv.hostPlatform.config},amdgcn-amd-amdhsa"
    "--enable-64-bit-bfd"
    "--enable-tui"
    # Outside a release branch it is on, and clang warns where GCC does not.
    "--disable-werror"
    "--with-amd-dbgapi"
    "--with-python=${python3.interpreter}"
    "--with-system-zlib"
    "--with-zstd"
    "--with-expat"
    "--with-libexpat-prefix=${lib.getDev expat}"
    "--with-libbabeltrace-prefix=${babeltrace}"
    "--with-gmp=${lib.getDev gmp}"
    "--with-mpfr=${lib.getDev mpfr}"
    "--with-iconv-bin=${lib.getBin glibc}/bin"
  ]
  ++ map (part: "--disable-${part}") [
    "gas"
    "gdbserver"
    "gdbtk"
    "gprofng"
    "ld"
    "shared"
    "sim"
  ];
  enableParallelBuilding = true;
  # The rest would collide with binutils.
  installTargets = [ "install-gdb" ];

  meta = {
    description = "GDB for AMD GPUs";
    license = lib.licenses.gpl3Plus;
    mainProgram = "rocgdb";
  };
}
