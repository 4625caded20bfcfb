# An overlay for the programs of nixpkgs whose recipes put clr's version into a name that upstream
# must know. ROCm 10 carries on the HIP 7 of ROCm 7.2, so those names are still the ones of 7.2.
final: prev:
let
  namedAsRocm72 = final.rocmPackages // {
    clr = final.rocmPackages.clr // {
      version = "7.2";
    };
  };
  mend = program: program.override { rocmPackages = namedAsRocm72; };
in
{
  # Its recipe looks for `libamdhip64.so.<major>` in Blender's source.
  blender = mend prev.blender;
  # Their recipe asks for the backend `rocm_v<major>_<minor>`.
  ollama = mend prev.ollama;
  ollama-rocm = mend prev.ollama-rocm;
}
