# What stands in for AMD's archive: a sound tree, damaged ones, and the flake's scope on each.
pkgs:
let
  inherit (pkgs) lib;
  tools = [
    pkgs.unzip
    (pkgs.python3.withPackages (python: [
      python.msgpack
      python.zstandard
    ]))
  ];
  good = pkgs.stdenv.mkDerivation {
    name = "stand-in-good";
    nativeBuildInputs = tools;
    splitter = ./split.py;
    libcHeaders = "${pkgs.glibc.dev}/include";
    buildCommandPath = ./make-tree.sh;
    # AMD's files know no store.
    allowedReferences = [ ];
  };

  damages = {
    good = "";
    missing-pack = "rm .kpack/solver_lib_gfx1151.kpack";
    # What a careless recipe does, with a patchelf older than 0.19.
    damaged-library = "patchelf --add-rpath /${lib.strings.replicate 100 "x"} lib/librocrand.so.1";
    missing-dependency = "rm lib/libroctx64.so*";
    missing-runtime = "rm lib/llvm/lib/clang/22/lib/linux/* lib/libamdhip64.so";
  };
  damagedCopy = folder: damage: ''
    cp -r ${good} ${folder}
    chmod -R u+w ${folder}
    cd ${folder}
    ${damage}
  '';
  archiveOf =
    name: damage:
    pkgs.runCommandCC "stand-in-${name}.tar" { } ''
      ${damagedCopy "tree" damage}
      tar -cf $out .
    '';

  scopeOn =
    archive:
    pkgs.rocmPackages_10-bin.gfx1151.overrideScope (
      _: prev: {
        source = archive // {
          inherit (prev.source) pin updateScript;
        };
      }
    );
in
{
  tree = good;
  scopes = lib.mapAttrs (name: damage: scopeOn (archiveOf name damage)) damages;
}
