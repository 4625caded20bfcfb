{ callPackage }:
{
  rocmPackages = callPackage ../rocm { };

  zlib = callPackage ../zlib { };
}
