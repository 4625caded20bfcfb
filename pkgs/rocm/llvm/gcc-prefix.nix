# What clang's --gcc-toolchain needs: libstdc++, the C library, and the files that start a program.
# GCC's and glibc's headers are copied, which keeps GCC itself out of the closure.
{
  lib,
  stdenv,
  runCommand,
  lndir,
  gcc-unwrapped,
  glibc,
}:

runCommand "rocm-gcc-prefix"
  {
    nativeBuildInputs = [ lndir ];
    disallowedRequisites = [
      gcc-unwrapped.out
      (lib.getDev glibc)
    ];
  }
  ''
    mkdir -p "$out"
    cp -rL --no-preserve=mode ${lib.getDev glibc}/include ${gcc-unwrapped.out}/{include,lib} "$out"
    # Headers for GCC plugins name GCC's own path.
    rm -rf "$out"/lib/gcc/*/*/plugin

    # clang also looks here, and the shorter paths speed up compiles.
    versioned=("$out"/include/c++/*)
    mv "''${versioned[0]}"/* "$out/include/c++"
    rmdir "''${versioned[0]}"

    lndir -silent ${glibc.out}/lib "$out/lib"
    lndir -silent ${lib.getLib gcc-unwrapped}/lib "$out/lib"
    # Programs must name glibc's own loader, and not a link to it.
    rm -f "$out"/lib/ld-linux*.so*

    # clang looks for the C headers below the target's name.
    ln -s . "$out/${stdenv.hostPlatform.config}"
  ''
