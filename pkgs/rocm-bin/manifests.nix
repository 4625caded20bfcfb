# The releases of AMD's binaries that have a manifest, and the one that scope.toml names.
let
  folder = ../rocm/releases;
  releasesIn =
    file:
    let
      found = builtins.match "([0-9]+\\.[0-9]+)\\.json" file;
    in
    if found == null then [ ] else found;
  releases = builtins.sort (a: b: builtins.compareVersions a b < 0) (
    builtins.concatMap releasesIn (builtins.attrNames (builtins.readDir folder))
  );
  settings = builtins.fromTOML (builtins.readFile ../rocm/scope.toml);
  named = settings.binaries.release or (builtins.head releases);
in
{
  inherit releases;
  fileOf = release: folder + "/${release}.json";
  current =
    if builtins.elem named releases then
      named
    else
      throw "No binaries of ROCm ${named} are pinned. Pin them with: rocm-scope update binaries --target GPU --to ${named}.0";
}
