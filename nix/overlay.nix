final: _prev:
let
  inherit (final.rocmPackages_10) sources;
  scope = import ../pkgs/rocm { pkgs = final; };
in
{
  rocmPackages_10 = scope.overrideScope (import ./absent-members.nix { inherit (final) lib config; });
  rocm-sdk = final.callPackage ../pkgs/rocm-sdk { source = sources.rocm-sdk; };
  kyojin = final.callPackage ../pkgs/kyojin { source = sources.kyojin; };
  rocm-scope = final.callPackage ./tool.nix { };
}
// import ../pkgs/rocm-bin/releases.nix final
