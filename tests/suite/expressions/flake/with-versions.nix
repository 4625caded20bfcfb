# nixpkgs in which torch and aotriton claim these versions.
{
  pkgs,
  torch,
  aotriton,
}:
pkgs.extend (
  _: prev: {
    rocmPackages_10 = prev.rocmPackages_10.overrideScope (
      _: rocm: {
        aotriton = rocm.aotriton // {
          version = aotriton;
        };
      }
    );
    pythonPackagesExtensions = prev.pythonPackagesExtensions ++ [
      (_: python: {
        torch = python.torch // {
          version = torch;
        };
      })
    ];
  }
)
