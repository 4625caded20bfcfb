final: _prev:
let
  inherit (final.rocmPackages_10) sources;
in
{
  rocmPackages_10 = import ../pkgs/rocm { pkgs = final; };
  rocm-sdk = final.callPackage ../pkgs/rocm-sdk { source = sources.rocm-sdk; };
  kyojin = final.callPackage ../pkgs/kyojin { source = sources.kyojin; };
  rocm-scope = final.callPackage ./tool.nix { };
}
