# The address follows the version, and the hash is in nixpkgs' recipe.
{ hello, half }: hello.overrideAttrs { inherit (half) version; }
