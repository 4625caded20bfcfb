# Stands for nixpkgs' list of packages.
{ callPackage }:
{
  rocmPackages = callPackage ../development/rocm-modules { };
}
