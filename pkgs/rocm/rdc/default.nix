{
  lib,
  stdenv,
  mkRocmPackage,
  doxygen,
  graphviz,
  writableTmpDirAsHomeHook,
  pkg-config,
  protobuf,
  grpc,
  libcap,
  libdrm,
  openssl,
  amdsmi,
  rocm-runtime,
  rocm-smi,
  buildDocs ? false,
  buildTests ? false,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "rdc";
  outputs = [ "out" ] ++ lib.optional buildDocs "doc";
  # They download GoogleTest, and install it.
  unsupportedOptions = { inherit buildTests; };

  edits = [
    {
      # The sandbox has no such file. The name only picks the format of packages.
      file = "CMakeLists.txt";
      from = ''file(STRINGS /etc/os-release LINUX_DISTRO LIMIT_COUNT 1 REGEX "NAME=")'';
      to = "set(LINUX_DISTRO Nix)";
    }
  ];

  nativeBuildInputs = [
    pkg-config
    protobuf
  ]
  ++ lib.optionals buildDocs [
    doxygen
    graphviz
    writableTmpDirAsHomeHook
  ];
  buildInputs = [
    amdsmi
    grpc
    libcap
    libdrm
    openssl
    rocm-runtime
    rocm-smi
  ];

  cmakeOptions = {
    # It sets this before project(), which discards CXXFLAGS.
    CMAKE_CXX_FLAGS = "-I${lib.getDev libcap}/include";
    CMAKE_INSTALL_DOCDIR = "doc";
    BUILD_RVS = false;
    GRPC_ROOT = grpc;
    RSMI_INC_DIR = "${rocm-smi}/include";
    RSMI_LIB_DIR = "${rocm-smi}/lib";
  };

  postInstall = lib.optionalString buildDocs (
    import ../api-docs.nix {
      name = "rdc";
      directory = "../docs/doxygen";
    }
  );

  # The programs' run paths name the build directory.
  preFixup = ''
    for program in "$out"/bin/*; do
      if isELF "$program"; then patchelf --shrink-rpath --allowed-rpath-prefixes "$NIX_STORE:\$ORIGIN" "$program"; fi
    done
  '';

  meta = {
    description = "Monitors a data centre's AMD GPUs";
    mainProgram = "rdci";
  };
}
