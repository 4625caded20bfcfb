# nixpkgs' stdenv, cc-wrapper and bintools-wrapper around Debian's GCC and glibc.
nixpkgs: overlays:
{
  lib,
  localSystem,
  config,
  ...
}:
let
  usr = "/debian/usr";
  shell = "${usr}/bin/bash";
  multiarch = "x86_64-linux-gnu";
  triple = localSystem.config;

  bare =
    name: outputs: script:
    derivation {
      inherit name outputs;
      inherit (localSystem) system;
      builder = shell;
      PATH = "${usr}/bin";
      args = [
        "-ec"
        # Else bash becomes the last program, which closes its output early, and Nix kills it for that.
        "${script}\nexit"
      ];
    };
  linkPrograms = programs: ''
    mkdir -p $out/bin
    for program in ${toString programs}; do ln -s ${usr}/bin/$program $out/bin; done
  '';

  baseTools = bare "base-tools" [ "out" ] ''
    mkdir -p $out/bin
    ln -s ${usr}/bin/gawk $out/bin/awk
    ln -s ${shell} $out/bin/sh
    for package in ${toString (lib.importJSON ./packages.json).base}; do
      for program in $(grep '^/usr/bin/' /debian-whole/var/lib/dpkg/info/$package.list); do
        ln -s /debian$program $out/bin
      done
    done
  '';
  glibc = bare "glibc" [ "out" "dev" ] ''
    mkdir -p $out/lib $dev
    cp -rL ${usr}/include $dev
    cp -r $dev/include/${multiarch}/* $dev/include
    rm -r $dev/include/{c++,${multiarch}}
    find $dev/include -type d -empty -delete
    for file in $(grep -hE '^/usr/lib/${multiarch}/[^/]+\.[^/]+$' /debian-whole/var/lib/dpkg/info/libc6{,-dev}:*.list); do
      ln -s $file $out/lib
    done
  '';
  gccWith =
    name: programs: libraries:
    bare name [ "out" "lib" ] ''
      ${linkPrograms programs}
      version=$(gcc -dumpversion)
      mkdir -p $out/include/c++ $out/lib/gcc/${triple}/$version $lib/lib
      cp -r ${usr}/include/c++/$version $out/include/c++
      cp -r ${usr}/include/${multiarch}/c++/$version $out/include/c++/$version/${triple}
      cp ${usr}/lib/gcc/${multiarch}/$version/{crt*.o,libgcc*.a} $out/lib/gcc/${triple}/$version
      cp ${usr}/lib/gcc/${multiarch}/$version/libstdc++fs.a $out/lib
      for name in atomic gcc_s gomp quadmath stdc++ ${toString libraries}; do
        file=$(basename /usr/lib/${multiarch}/lib$name.so.?)
        ln -s /usr/lib/${multiarch}/$file $lib/lib
        ln -s $file $lib/lib/lib$name.so
      done
    '';
  gcc-unwrapped = gccWith "gcc" [ "cpp" "g++" "gcc" ] [ ];
  gfortran-unwrapped =
    gccWith "gfortran"
      [ "cpp" "g++" "gcc" "gcc-ar" "gcc-ranlib" "gfortran" ]
      [
        "gfortran"
      ];

  stdenvWith =
    attrs:
    import (nixpkgs + "/pkgs/stdenv/generic") { defaultConfig = config; } (
      {
        inherit shell;
        buildPlatform = localSystem;
        hostPlatform = localSystem;
        targetPlatform = localSystem;
        initialPath = [ baseTools ];
        fetchurlBoot = null;
      }
      // attrs
    );
  stdenvNoCC = stdenvWith { cc = null; };
  wrap =
    kind: arguments:
    lib.makeOverridable (import (nixpkgs + "/pkgs/build-support/${kind}-wrapper")) (
      {
        inherit lib stdenvNoCC;
        libc = glibc;
        coreutils = baseTools;
        gnugrep = baseTools;
        runtimeShell = shell;
        expand-response-params = "";
        nativeLibc = false;
        nativeTools = false;
      }
      // arguments
    );
  bintools = wrap "bintools" {
    name = "binutils-wrapper";
    bintools = bare "binutils" [ "out" ] (
      linkPrograms "ar as ld ld.bfd nm objcopy objdump ranlib readelf size strings strip"
    );
  };
  wrapGcc =
    cc:
    wrap "cc" {
      inherit bintools cc;
      name = "${cc.name}-wrapper";
      isGNU = true;
    };
  # Its hook shrinks run paths, as in nixpkgs' own stdenv.
  patchelf = bare "patchelf" [ "out" ] ''
    ${linkPrograms "patchelf"}
    install -Dm644 ${
      nixpkgs + "/pkgs/development/tools/misc/patchelf/setup-hook.sh"
    } $out/nix-support/setup-hook
  '';

  compilers = _: _: {
    inherit gcc-unwrapped glibc;
    gfortran = wrapGcc (gfortran-unwrapped // { langFortran = true; });
    runtimeShell = shell;
    bash = baseTools;
    coreutils = baseTools;
    gnugrep = baseTools;
  };
in
[
  (_: {
    __raw = true;
    stdenv = stdenvNoCC;
    inherit stdenvNoCC;
  })
  (_: {
    inherit config;
    stdenv = stdenvWith {
      cc = wrapGcc gcc-unwrapped;
      extraNativeBuildInputs = [ patchelf ];
    };
    overlays = [ compilers ] ++ overlays;
  })
]
