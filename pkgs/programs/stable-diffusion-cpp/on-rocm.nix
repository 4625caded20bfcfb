pkgs:
import ../adapt.nix pkgs {
  attrs =
    { rocmPackages, ... }:
    old: {
      cmakeFlags = old.cmakeFlags ++ [
        (pkgs.lib.cmakeFeature "CMAKE_HIP_COMPILER" "${rocmPackages.clr.hipClangPath}/clang++")
        # It does not compile as C++20, which is GCC 16's default.
        (pkgs.lib.cmakeFeature "CMAKE_CXX_STANDARD" "17")
      ];
      # The recipe names `sd`, which upstream no longer installs.
      meta = old.meta // {
        mainProgram = "sd-cli";
      };
    };
}
