# An overlay for the programs of nixpkgs whose recipes derive a file name or a backend from clr's version.
final: prev:
let
  withHip7Version =
    program: program.override { rocmPackages = import ./named-as-rocm72.nix final.rocmPackages; };
  fixOllama =
    ollama:
    import ../../pkgs/programs/ollama/on-integrated-gpus.nix final.lib final.rocmPackages (
      withHip7Version ollama
    );
in
{
  # Its recipe looks for `libamdhip64.so.<major>` in Blender's source.
  blender = withHip7Version prev.blender;
  # Their recipe asks for the backend `rocm_v<major>_<minor>`.
  ollama = fixOllama prev.ollama;
  ollama-rocm = fixOllama prev.ollama-rocm;
}
