# Each of Debian's libraries as a package of its own, so that only a recipe that declares it can find it.
final: prev:
let
  inherit (prev) lib;
  inherit (lib.importJSON ./packages.json) libraries;

  fromDebian =
    pname: debianPackages: attrs:
    final.stdenvNoCC.mkDerivation (
      {
        inherit pname debianPackages;
        version = "debian";
        # The directory below lib and include in which Debian keeps one of several variants.
        subfolder = "none";
        dontUnpack = true;
        installPhase = ''
          source ${./lay-out.sh}
          runHook postInstall
          for output in $outputs; do mkdir -p "''${!output}"; done
        '';
        dontPatchELF = true;
        dontPatchShebangs = true;
        passthru.isFromDebian = true;
      }
      // attrs
    );

  # With nixpkgs' outputs and propagation, a recipe that names the wrong output fails here too.
  likeNixpkgs =
    name: packages:
    fromDebian name packages (
      {
        outputs = lib.intersectLists [ "bin" "dev" "lib" "out" ] prev.${name}.outputs;
        propagatedBuildInputs = lib.filter (
          input: input.isFromDebian or false
        ) prev.${name}.propagatedBuildInputs;
      }
      // special.${name} or { }
    );
  openblas.subfolder = "openblas-pthread";
  special = {
    blas = openblas;
    lapack = openblas;
    # It has only headers, and moving those to `dev` removes the emptied output.
    boost.postFixup = "mkdir -p $out";
    # Its compiler wrappers name /usr, so cmake finds it through pkg-config.
    openmpi.postInstall = ''
      mv "$out/lib/openmpi/include" "$out"
      rm -r "$out"/lib/{openmpi,pkgconfig/*}
      # Debian leaves these links to update-alternatives.
      for link in libmpi.so{,.40}; do ln -s "$out"/lib/libmpi.so.40.* "$out/lib/$link"; done
      for name in mpi-c mpi-cxx; do
        printf '%s\n' "Name: $name" Description: "Version: 5" "Cflags: -I''${!outputInclude}/include" \
          "Libs: -L$out/lib -lmpi" >"$out/lib/pkgconfig/$name.pc"
      done
    '';
    amd-blis = {
      subfolder = "blis-openmp";
      postInstall = ''
        mkdir "$out/include/blis"
        mv "$out"/include/*.h "$out/include/blis"
        ln -s libblis.so "$out/lib/libblis-mt.so"
        ln -s libblis.so "$out/lib/libcblas.so"
      '';
    };
  };
in
lib.mapAttrs likeNixpkgs libraries
# Nothing that is run here reads these.
// lib.genAttrs [ "cacert" "libtool" "libxcrypt-legacy" ] (
  name: final.runCommand name { } "mkdir $out"
)
// {
  inherit fromDebian;
}
