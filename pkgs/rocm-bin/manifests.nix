# The releases of AMD's binaries that have a manifest, and the one that scope.toml chooses.
let
  directory = ../rocm/releases;
  releasesIn =
    file:
    let
      found = builtins.match "([0-9]+\\.[0-9]+)\\.json" file;
    in
    if found == null then [ ] else found;
  releases = builtins.sort (a: b: builtins.compareVersions a b < 0) (
    builtins.concatMap releasesIn (builtins.attrNames (builtins.readDir directory))
  );
  settings = builtins.fromTOML (builtins.readFile ../rocm/scope.toml);
  chosen = settings.binaries.release or (builtins.head releases);
in
{
  inherit releases;
  fileOf = release: directory + "/${release}.json";
  current =
    if builtins.elem chosen releases then
      chosen
    else
      throw "No binaries of ROCm ${chosen} are pinned. Pin them with: rocm-scope update binaries --target GPU --to ${chosen}.0";
}
