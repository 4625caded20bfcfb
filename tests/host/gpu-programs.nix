# The flake's `<gpu>.<program>`, on the stand-in for AMD's archive and on the source scope that is built here.
pkgs: standIn: libraryScopes:
let
  # Debian has no hipBLASLt for the older HIP, but the newer one asks for nothing that this lacks.
  fromSource = libraryScopes.perGpu.overrideScope (
    final: prev: {
      hipblaslt = prev.hipblaslt.overrideAttrs (old: {
        nativeBuildInputs = [ pkgs.patchelf ];
        postInstall = ''
          ${old.postInstall}
          library=$(realpath $out/lib/libhipblaslt.so)
          patchelf --replace-needed libamdhip64.so.7 libamdhip64.so.6 $library
          patchelf --set-rpath ${
            pkgs.lib.makeLibraryPath [
              final.clr
              final.roctracer
            ]
          } $library
          install -D -t $out/lib/hipblaslt/library /debian-whole/usr/lib/x86_64-linux-gnu/hipblaslt/library/*{gfx1100*,Mapping.dat}
        '';
      });
    }
  );
  withScopes = pkgs // {
    ollama-rocm = pkgs.callPackage ./binaries/ollama.nix { };
    rocmPackages_10-bin = standIn.sound;
    rocmPackages_10.gfx1100 = fromSource;
  };
in
pkgs.lib.mapAttrs (
  gpu: rocmPackages:
  let
    programs = import ../../pkgs/programs withScopes gpu;
  in
  programs
  // {
    inherit rocmPackages;
    llama-cpp = import ./binaries/llama-cpp.nix pkgs programs.llama-cpp;
  }
) standIn.sound
