# `rocmPackages_<major>_<minor>-bin` for each manifest, and `rocmPackages_10-bin`.
# These attributes go into an overlay, so they are found without `pkgs`.
pkgs:
let
  manifests = import ./manifests.nix;
  attributeOf = release: "rocmPackages_${builtins.replaceStrings [ "." ] [ "_" ] release}-bin";
in
builtins.listToAttrs (
  map (release: {
    name = attributeOf release;
    value = import ./. {
      inherit pkgs release;
      manifestFile = manifests.fileOf release;
    };
  }) manifests.releases
)
// {
  rocmPackages_10-bin = pkgs.${attributeOf manifests.current};
}
