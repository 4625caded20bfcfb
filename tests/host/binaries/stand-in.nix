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
  treeFor =
    gpu:
    pkgs.stdenv.mkDerivation {
      name = "stand-in-${gpu}";
      inherit gpu;
      nativeBuildInputs = tools;
      splitter = ./split.py;
      libcHeaders = "${pkgs.glibc.dev}/include";
      buildCommandPath = ./make-tree.sh;
      # AMD's files know no store.
      allowedReferences = [ ];
    };

  damages = {
    missing-pack = "rm .kpack/solver_lib_gfx1151.kpack";
    # What a careless recipe does, with a patchelf older than 0.19.
    damaged-library = "patchelf --add-rpath /${lib.strings.replicate 100 "x"} lib/librocrand.so.1";
    missing-dependency = "rm lib/libroctx64.so*";
    missing-runtime = "rm lib/llvm/lib/clang/22/lib/linux/* lib/libamdhip64.so";
  };
  scopeOn =
    scope: gpu: name: damage:
    let
      archive = pkgs.runCommandCC "stand-in-${name}.tar" { } ''
        cp -r ${treeFor gpu} tree
        chmod -R u+w tree
        cd tree
        ${damage}
        tar -cf $out .
      '';
    in
    scope.overrideScope (
      _: prev: {
        source = archive // {
          inherit (prev.source) pin updateScript;
        };
      }
    );
in
{
  tree = treeFor "gfx1151";
  # By GPU.
  sound = lib.genAttrs (import ../emulated-gpus.nix) (
    gpu: scopeOn pkgs.rocmPackages_10-bin.${gpu} gpu gpu ""
  );
  damaged = lib.mapAttrs (scopeOn pkgs.rocmPackages_10-bin.gfx1151 "gfx1151") damages;
  # For a project whose C++ compiler is HIP's, and which so reads comgr's cmake file. Debian's is one directory deeper.
  withComgrConfig =
    scopeOn pkgs.rocmPackages_10-bin.gfx1151 "gfx1151" "comgr-config"
      ''sed -i '0,/PREFIX}" PATH)$/{//d}' lib/cmake/amd_comgr/amd_comgr-config.cmake'';
  # As AMD's: the same host files, with the device files of each family.
  multiarchFor =
    gpus:
    scopeOn (pkgs.rocmPackages_10-bin.forGpuTargets gpus) "gfx1151" "multiarch"
      "cp -r --update=none ${treeFor "gfx1201"}/. . && chmod -R u+w .";
}
