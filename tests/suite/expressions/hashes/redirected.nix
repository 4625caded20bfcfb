# A source that is fetched from a stand-in for GitHub.
source:
{ github, name }:
let
  local = builtins.replaceStrings [ "https://github.com" ] [ github ];
in
source.overrideAttrs (
  old:
  {
    inherit name;
  }
  // (if old ? urls then { urls = map local old.urls; } else { url = local old.url; })
)
