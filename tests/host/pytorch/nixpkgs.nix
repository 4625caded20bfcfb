# Adds what pkgs/programs/pytorch takes from nixpkgs, out of the wheels that tests/host/pypi lists.
final: prev:
let
  inherit (prev) lib;
  # A link, since some are large.
  download =
    list: project:
    final.runCommand "${project}.whl" { } ''
      ln -s /debian-whole/sources/${list}/${lib.replaceStrings [ "-" ] [ "_" ] project}-*.whl $out
      test -f $out
    '';

  modules =
    self: _:
    lib.mapAttrs
      (
        pname: dependencies:
        self.buildPythonPackage {
          inherit pname dependencies;
          version = "pypi";
          pyproject = false;
          dontUnpack = true;
          nativeBuildInputs = [ final.unzip ];
          installPhase = ''
            mkdir -p $out/${self.python.sitePackages}
            unzip -q ${download "torch-modules" pname} -d $out/${self.python.sitePackages}
            # nixpkgs' own builds have such a run path.
            find $out -name '*.so*' -type f -exec \
              patchelf --add-rpath ${lib.makeLibraryPath [ final.stdenv.cc.cc ]} {} \;
          '';
          dontStrip = true;
          dontPatchELF = true;
        }
      )
      {
        einops = [ self.torch ];
        filelock = [ ];
        fsspec = [ ];
        jinja2 = [ self.markupsafe ];
        markupsafe = [ ];
        mpmath = [ ];
        networkx = [ ];
        numpy = [ ];
        packaging = [ ];
        pillow = [ ];
        setuptools = [ ];
        sympy = [ self.mpmath ];
        typing-extensions = [ ];
      };
  empty = name: final.runCommand name { } "mkdir $out";
in
{
  inherit download;
  rocmPackages_10-bin = throw "The Python must not need the scope.";
  findutils = final.coreutils;
  gnused = final.coreutils;
  python314 = final.callPackage ./python.nix {
    self = final.python314;
    packageOverrides = modules;
  };
  python3Packages = final.python314.pkgs;
  # As if nixpkgs did not cache it, so that it borrows its packages, from itself.
  python314Packages = final.python314.pkgs;
  fetchPypi = { pname, ... }: download "torch-modules" pname;
  # torch asks it for nothing else.
  openssl = final.writeShellScriptBin "openssl" ''test "$1" = sha512 && ${final.coreutils}/bin/sha512sum <"$2" | ${final.coreutils}/bin/cut -c -128'';
}
// lib.genAttrs [ "libjpeg" "libpng" "libwebp" ] empty
