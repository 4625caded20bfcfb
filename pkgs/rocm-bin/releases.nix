# `rocmPackages_<major>_<minor>-bin` for each manifest, and `rocmPackages_10-bin`.
# These names go into an overlay, so they are found without `pkgs`.
pkgs:
let
  inherit (pkgs) lib;
  folder = ../rocm/releases;
  releasesIn =
    file:
    if builtins.match "[0-9]+\\.[0-9]+\\.json" file == null then
      [ ]
    else
      [ (builtins.replaceStrings [ ".json" ] [ "" ] file) ];
  releases = builtins.concatMap releasesIn (builtins.attrNames (builtins.readDir folder));
  nameOf = release: "rocmPackages_${builtins.replaceStrings [ "." ] [ "_" ] release}-bin";

  sourceRelease = lib.versions.majorMinor pkgs.rocmPackages_10.sources.clr.pin.version;
  notNewer = lib.sort lib.versionOlder (lib.filter (lib.versionAtLeast sourceRelease) releases);
in
builtins.listToAttrs (
  map (release: {
    name = nameOf release;
    value = import ./. {
      inherit pkgs release sourceRelease;
      manifestFile = folder + "/${release}.json";
    };
  }) releases
)
// {
  rocmPackages_10-bin =
    if notNewer == [ ] then
      throw "No binaries of ROCm ${sourceRelease} or older are pinned. Pin them with: rocm-scope update binaries --target GPU --to ${sourceRelease}.0"
    else
      pkgs.${nameOf (lib.last notNewer)};
}
