# AMD's prebuilt TheRock SDK. Its compilers need nothing from the environment.
{
  lib,
  stdenv,
  fetchurl,
  makeWrapper,
  patchelfUnstable,
  perl,
  python3,
  unzip,
  zstd,
  gcc-unwrapped,
  glibc,
  libtool,
  libxcrypt-legacy,
  libxml2,
  ncurses,
  numactl,
  zlib,
  # The pin's tarball, or its core wheel.
  source,
}:
let
  inherit (source) pin;
  table = import ../../../nix/lib/gpu-table.nix;
  gpusByTarget =
    table.families
    // lib.genAttrs table.targets lib.singleton
    // table.tarballs
    // {
      multiarch = table.shippedGpus;
    };
  gpuTargets =
    gpusByTarget.${pin.target}
      or (throw "The SDK's target `${pin.target}` is not a GPU or family of pkgs/gpus.json. Add its GPUs there.");

  fetchExtra =
    file:
    fetchurl {
      inherit (file) url;
      hash =
        lib.defaultTo (throw "The SDK is not pinned. Pin it with: rocm-scope update rocm-sdk")
          file.hash or null;
    };
  # The SDK bundles most of its libraries. These it expects from the system.
  systemLibraries = map lib.getLib [
    gcc-unwrapped
    libxml2
    ncurses
    zlib
    zstd
    # For rocgdb and the profilers.
    libtool
    libxcrypt-legacy
    numactl
    python3
  ];
in
lib.warnIf (lib.match "[0-9.]+a[0-9]+.*" pin.version != null)
  "rocm-sdk ${pin.version} is a nightly, which expires: AMD plans to delete each after 120 days."
  stdenv.mkDerivation
  (finalAttrs: {
    pname = "rocm-sdk-${pin.target}";
    inherit (pin) version;

    archives = [ source ] ++ map fetchExtra pin.extra_files or [ ];
    nativeBuildInputs = [
      makeWrapper
      patchelfUnstable
      unzip
      zstd
    ];
    buildInputs = [
      perl
      python3
    ];

    env = {
      fixHostHeaders = "${./fix-host-headers.sh}";
      inherit (stdenv.cc) bintools;
      gcc = gcc-unwrapped.out;
      gccLib = lib.getLib gcc-unwrapped;
      libc = glibc.out;
      libcDev = lib.getDev glibc;
      systemLibraryPath = lib.makeLibraryPath systemLibraries;
      # The compiler is the same in every archive, so a target that the table lacks is no reason to fail.
      checkedGpus = toString (gpusByTarget.${pin.target} or "gfx1151");
    };
    # stdenv's own phases would strip the libraries and shrink their run paths, which damages them.
    buildCommandPath = ./install.sh;

    passthru = {
      inherit gpuTargets;
      inherit (pin) target;
      inherit (source) updateScript;
      deviceLibPath = "${finalAttrs.finalPackage}/amdgcn/bitcode";
    };
    meta = {
      description = "AMD's prebuilt ROCm SDK";
      homepage = "https://github.com/ROCm/TheRock";
      license = with lib.licenses; [
        asl20
        mit
        ncsa
      ];
      sourceProvenance = [ lib.sourceTypes.binaryNativeCode ];
      mainProgram = "hipcc";
      platforms = [ "x86_64-linux" ];
    };
  })
