# An overlay for the programs of nixpkgs whose recipes make a name from clr's version.
final: prev:
let
  mend =
    program: program.override { rocmPackages = import ./named-as-rocm72.nix final.rocmPackages; };
  mendOllama =
    ollama:
    import ../../pkgs/programs/ollama/on-integrated-gpus.nix final.lib final.rocmPackages (mend ollama);
in
{
  # Its recipe looks for `libamdhip64.so.<major>` in Blender's source.
  blender = mend prev.blender;
  # Their recipe asks for the backend `rocm_v<major>_<minor>`.
  ollama = mendOllama prev.ollama;
  ollama-rocm = mendOllama prev.ollama-rocm;
}
