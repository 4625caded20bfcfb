# Wheels in one site-packages, where their run paths find each other. No binary is changed, since
# patchelf and strip damage those with kernel packs.
{
  lib,
  stdenv,
  callPackage,
  runCommand,
  runtimeShell,
  python,
  libdrm,
  libjpeg,
  libpng,
  libwebp,
  numactl,
  openssl,
  zlib,
  zstd,
}:
{
  name,
  files,
  # Importing one of these first loads what the wheels expect of the system.
  entryPackages,
  compilesAtRunTime ? false,
  # Those that torch has kernels for, if it is among the wheels.
  gpus ? [ ],
  postInstall ? "",
}:
let
  # Only those that a wheel needs end up in the closure.
  systemLibraries = lib.makeLibraryPath [
    stdenv.cc.cc
    libdrm
    libjpeg
    libpng
    libwebp
    numactl
    zlib
    zstd
  ];
  toolOptions =
    lib.optionals compilesAtRunTime [
      "--default=CC=${lib.getExe' stdenv.cc "cc"}"
      "--default=CXX=${lib.getExe' stdenv.cc "c++"}"
      # torch.compile hashes headers with it.
      "--path=${lib.getBin openssl}/bin"
    ]
    ++ lib.optional (gpus != [ ]) "--own-gpus='${(callPackage ../own-gpus { } gpus).command}'";
in
runCommand name
  {
    nativeBuildInputs = [
      python
      stdenv.cc.bintools
    ];
    # Fetching gigabytes from a cache is no faster than unpacking them.
    preferLocalBuild = true;
  }
  ''
    site=$out/${python.sitePackages}
    python3 ${./install_wheels.py} "$out" "$site" ${toString files}
    python3 ${./adapt_to_nix.py} "$site" ${toString entryPackages} ${toString toolOptions} \
      --libraries ${systemLibraries} --loader ${stdenv.cc.bintools.dynamicLinker} --shell ${runtimeShell}
    ${postInstall}
    # As with pip, a file that this Python cannot parse is not an error: wheels have templates and tests.
    python3 -m compileall -qq -j "$NIX_BUILD_CORES" --invalidation-mode unchecked-hash "$site" || true
  ''
