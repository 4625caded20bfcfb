# Replaces the tools that nixpkgs' fetchers need with links to the host's.
final: _prev:
let
  inherit (final) lib;
in
{
  # A package of links to the host's `programs`.
  hostTool =
    name: programs: attrs:
    final.stdenvNoCC.mkDerivation (
      {
        name = "host-${name}";
        dontUnpack = true;
        installPhase = ''
          mkdir -p "$out/bin"
          for program in ${toString programs}; do
            ln -s "$(PATH=$PATH:/usr/local/bin command -v "$program")" "$out/bin/"
          done
          runHook postInstall
        '';
        meta.mainProgram = lib.head programs;
      }
      // attrs
    );
  # A package that the host's own search paths make needless.
  hostLibrary = name: final.runCommand "host-${name}" { } ''mkdir -p "$out"/{bin,include,lib}'';

  curl = final.hostTool "curl" [ "curl" ] { version = "8"; };
  curlMinimal = final.curl;
  gitMinimal = final.hostTool "git" [ "git" ] { };
  zstd = final.hostTool "zstd" [ "zstd" ] { };
  cacert = final.hostLibrary "cacert";
  glibcLocalesUtf8 = final.hostLibrary "locales";
}
