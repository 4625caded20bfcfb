pkgs:
let
  inherit (pkgs) lib;
in
import ../adapt.nix pkgs {
  cpuOnly = "*download* | *quantize*";
  # Its default is every GPU of the scope's family.
  arguments = { gpus, ... }: { rocmGpuTargets = lib.concatStringsSep ";" gpus; };
  attrs =
    { rocmPackages, ... }:
    old: {
      # As for llama.cpp, only the kernels need ROCm's compiler.
      cmakeFlags = lib.filter (flag: !lib.hasSuffix "=hipcc" flag) old.cmakeFlags ++ [
        (lib.cmakeFeature "CMAKE_HIP_COMPILER" "${rocmPackages.clr.hipClangPath}/clang++")
        # Until September 2026 the recipe had this under an old name, which leaves HIP off.
        (lib.cmakeBool "GGML_HIP" true)
        # It cannot span two compilers.
        (lib.cmakeBool "GGML_LTO" false)
      ];
    };
}
