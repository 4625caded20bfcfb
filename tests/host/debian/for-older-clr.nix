# Debian's builds of the libraries whose kernels take hours, from the release whose HIP is the one that is built here.
# They cannot be installed beside the newer ones, so they are unpacked.
pkgs: rocm:
let
  inherit (pkgs) lib;
  packageOf = file: lib.head (lib.splitString "_" file);
  build =
    name: files:
    pkgs.fromDebian name (map packageOf files) {
      debianRoot = "/build/root";
      postPatch = ''
        mkdir -p root/var/lib/dpkg/info
        for file in ${toString files}; do
          # Tensile's files for the other GPUs have 3 GB.
          /debian/usr/bin/dpkg-deb --fsys-tarfile "/debian-whole/sources/$file" |
            tar -C root -xv --exclude='*gfx[89]*' | cut -c 2- >"root/var/lib/dpkg/info/''${file%%_*}.list"
        done
      '';
      postInstall = lib.optionalString (needs ? ${name}) ''
        patchelf --set-rpath ${lib.makeLibraryPath needs.${name}} "$(realpath "$out/lib/lib${name}.so")"
      '';
      nativeBuildInputs = [ pkgs.patchelf ];
      dontStrip = true;
    };
  needs = {
    rocblas = [
      rocm.clr
      rocm.roctracer
    ];
    rocfft = [ rocm.clr ];
    rocsolver = [
      rocm.clr
      builds.rocblas
    ];
    rocsparse = [ rocm.clr ];
  };
  builds = lib.mapAttrs build (lib.importJSON ./packages.json).for-older-clr;
in
builds
