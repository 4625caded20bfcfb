pkgs:
import ../adapt.nix pkgs {
  attrs =
    { rocmPackages, ... }:
    old: {
      cmakeFlags = old.cmakeFlags ++ [
        (pkgs.lib.cmakeFeature "CMAKE_HIP_COMPILER" "${rocmPackages.clr.hipClangPath}/clang++")
      ];
      # The recipe names `sd`, which upstream no longer installs.
      meta = old.meta // {
        mainProgram = "sd-cli";
      };
    };
}
