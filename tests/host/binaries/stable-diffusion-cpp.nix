# The flake's stable-diffusion.cpp with the source that PyPI has.
pkgs: stable-diffusion-cpp:
let
  src = pkgs.runCommand "stable-diffusion-cpp-source" { } ''
    tar -xf /debian-whole/sources/stable-diffusion-cpp/*.tar.gz --wildcards '*/vendor/stable-diffusion.cpp'
    mv */vendor/stable-diffusion.cpp $out
  '';
in
(stable-diffusion-cpp.overrideAttrs { inherit src; }).overrideAttrs (
  import ./small-ggml.nix pkgs.lib
)
