{
  lib,
  stdenv,
  mkRocmPackage,
  sources,
  makeWrapper,
  pkg-config,
  python,
  libdrm,
  libmnl,
  libnl,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "amdsmi";

  # cmake would clone this, and writes into it.
  postPatch = ''
    cp -r --no-preserve=mode ${sources.esmi} esmi_ib_library
    install -Dm644 -t esmi_ib_library/include/asm include/amd_smi/impl/amd_hsmp.h
  '';

  nativeBuildInputs = [
    makeWrapper
    pkg-config
    python
  ];
  buildInputs = [
    libdrm
    libmnl
    libnl
    python
  ];

  cmakeOptions = {
    # cmake would ask /usr/bin/python3.
    AMDSMI_SYSTEM_PYTHON_SITELIB = "${placeholder "out"}/${python.sitePackages}";
    # Otherwise its calls bind to librocm_smi64 where that is loaded too, as under torch, and find no GPU.
    CMAKE_SHARED_LINKER_FLAGS = "-Wl,-Bsymbolic-functions";
  };

  postInstall = ''
    rm -rf "$out/${python.sitePackages}/amdsmi" "$out/bin/amd-smi"
    mkdir -p "$out/${python.sitePackages}" "$out/bin"
    ln -s "$out/share/amd_smi/amdsmi" "$out/${python.sitePackages}"
    makeWrapper ${python.interpreter} "$out/bin/amd-smi" \
      --add-flags "$out/libexec/amdsmi_cli/amdsmi_cli.py" \
      --prefix PYTHONPATH : "$out/${python.sitePackages}" \
      --set-default ROCM_PATH "$out"
  '';

  # The library opens libdrm by name. An earlier entry would be shrunk away.
  postFixup = ''
    find "$out" -type f -name 'libamd_smi.so*' \
      -exec patchelf --add-rpath ${lib.makeLibraryPath [ libdrm ]} {} +
  '';

  meta = {
    description = "Monitors and controls AMD GPUs";
    mainProgram = "amd-smi";
  };
}
