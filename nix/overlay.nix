final: _prev: {
  rocmPackages_10 = import ../pkgs/rocm { pkgs = final; };
  rocm-scope = final.callPackage ./tool.nix { };
}
