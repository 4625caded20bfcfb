# Gives a program on AMD's binaries the attribute `image`, which follows its overrides.
pkgs: rocmPackages: settings: package:
package.overrideAttrs (
  finalAttrs: old: {
    passthru = old.passthru or { } // {
      image = pkgs.callPackage ./. { inherit rocmPackages; } finalAttrs.finalPackage settings;
    };
  }
)
