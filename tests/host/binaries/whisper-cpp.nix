# The flake's whisper.cpp with the source that PyPI has, and without the inputs that only its extras need.
pkgs: whisper-cpp:
let
  src = pkgs.runCommand "whisper-cpp-source" { } ''
    tar -xf /debian-whole/sources/whisper-cpp/*.tar.gz --wildcards '*/whisper.cpp'
    mv */whisper.cpp $out
  '';
  plain = whisper-cpp.override {
    git = pkgs.gitMinimal;
    wget = pkgs.curl;
    which = null;
    withFFmpegSupport = false;
    withSDL = false;
  };
in
(plain.overrideAttrs (old: {
  inherit src;
  # This older release lacks the fault in whisper.pc that the recipe corrects.
  postFixup =
    pkgs.lib.replaceStrings [ "--replace-fail '//'" ] [ "--replace-quiet '//'" ]
      old.postFixup;
})).overrideAttrs
  (import ./small-ggml.nix pkgs.lib)
