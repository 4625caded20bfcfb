# The flake's llama.cpp with the source that PyPI has, and made fit for two cores.
pkgs: llama-cpp:
let
  inherit (pkgs) lib;
  src = pkgs.runCommand "llama-cpp-source" { } ''
    tar -xf /debian-whole/sources/llama-cpp/*.tar.gz --wildcards '*/vendor/llama.cpp'
    mv */vendor/llama.cpp $out
  '';
  # The web page of the server needs npm.
  withoutNpm = llama-cpp.override {
    nodejs_latest = null;
    npmHooks.npmConfigHook = null;
    spirv-headers = null;
  };
in
(withoutNpm.overrideAttrs (old: {
  inherit src;
  npmDeps = null;
  preConfigure = "";
  # Since July nixpkgs leaves upstream's own `llama` in place.
  postInstall =
    lib.replaceStrings [ "ln -sf $out/bin/llama-cli $out/bin/llama" ] [ "" ]
      old.postInstall;
  postPatch = ''
    # As it was in the summer of 2026. hipBLAS's setup hook must undo that.
    substituteInPlace ggml/src/ggml-cuda/ggml-cuda.cu --replace-fail '].integrated = false;' '].integrated = prop.integrated;'
  '';
  preBuild = "grep -F '].integrated = false;' ../ggml/src/ggml-cuda/ggml-cuda.cu";
  cmakeFlags = old.cmakeFlags ++ [ (lib.cmakeBool "LLAMA_USE_PREBUILT_UI" false) ];
})).overrideAttrs
  (import ./small-ggml.nix lib)
