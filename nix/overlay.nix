final: _prev:
let
  inherit (final.rocmPackages_10) sources;
  torchVersion = final.lib.versions.majorMinor final.python3Packages.torch.version;
  scope = import ../pkgs/rocm { pkgs = final; };
in
{
  rocmPackages_10 = scope.overrideScope (
    import ./overlays/absent-members.nix { inherit (final) lib config; }
  );
  rocm-sdk = final.callPackage ../pkgs/rocm-bin/sdk { source = sources.rocm-sdk; };
  kyojin =
    final.lib.warnIf (torchVersion != "2.11")
      "Kyojin is built with nixpkgs' torch ${torchVersion}. The only pairing with nixpkgs that is reported to work is Kyojin 1.3 on torch 2.11, which the flake takes from its input nixpkgs-torch211."
      (final.callPackage ../pkgs/programs/kyojin { source = sources.kyojin; });
  rocmPrograms = import ../pkgs/programs/by-gpu.nix final;
  rocm-scope = final.callPackage ./tool.nix { };
}
// import ../pkgs/rocm-bin/releases.nix final
