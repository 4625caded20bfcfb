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
    rocmPackages_10-bin = standIn.sound // {
      forGpuTargets = standIn.multiarchFor;
    };
    rocmPackages_10.gfx1100 = fromSource;
  };
  forGpuTargets =
    gpus:
    let
      programs = import ../../pkgs/programs withScopes gpus;
    in
    programs
    // pkgs.lib.genAttrs [ "llama-cpp" "stable-diffusion-cpp" "whisper-cpp" ] (
      name: import ./binaries/${name}.nix pkgs programs.${name}
    )
    // {
      rocmPackages = import ../../pkgs/rocm-bin/for-gpus.nix pkgs.lib withScopes.rocmPackages_10-bin gpus;
    };
in
{
  inherit forGpuTargets;
  byGpu = pkgs.lib.mapAttrs (gpu: _: forGpuTargets [ gpu ]) standIn.sound;
}
