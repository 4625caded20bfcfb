# One release of AMD's binaries: a scope for each GPU, one for all GPUs of each archive, and `forGpuTargets`.
{
  pkgs,
  release,
  manifestFile,
  # Whether a family whose own archive is not pinned takes the one of all families.
  multiarchServesAll ? false,
}:
let
  inherit (pkgs) lib;
  table = import ../../nix/lib/gpu-table.nix;
  sourceRelease = lib.versions.majorMinor pkgs.rocmPackages_10.sources.clr.pin.version;
  manifest = lib.importJSON manifestFile;
  tarballs =
    if manifest.format == 1 then
      manifest.tarballs or { }
    else
      throw "${toString manifestFile} has format ${toString manifest.format}, but this loader reads format 1.";

  # What the other families are pinned to: a release may have only candidates so far.
  pinnedVersions = lib.sort lib.versionOlder (lib.catAttrs "version" (lib.attrValues tarballs));
  likelyVersion = lib.last ([ "${release}.0" ] ++ pinnedVersions);

  scopeOf =
    family: gpus:
    let
      tarball = tarballs.${family};
      update = [
        "update"
        "binaries"
        "--target"
        (if family == "multiarch" then family else lib.head gpus)
      ];
      source = pkgs.fetchurl {
        inherit (tarball) url hash;
        passthru = {
          pin = tarball // {
            target = family;
          };
          updateScript = [ (lib.getExe pkgs.rocm-scope) ] ++ update;
        };
      };
    in
    if multiarchServesAll && !tarballs ? ${family} && tarballs ? multiarch then
      scopeOf "multiarch" gpus
    else if tarballs.${family}.hash or null == null then
      throw "AMD's binaries of ROCm ${release} are not pinned for ${family}. Pin them with: rocm-scope ${toString update} --to ${likelyVersion}"
    else
      import ./scope.nix {
        inherit
          pkgs
          gpus
          source
          sourceRelease
          ;
      };

  unshipped =
    gpu:
    throw "AMD ships no binaries of ROCm ${release} for ${gpu}. Use the source scope: `rocmPackages_10.${gpu}`, or `overlays.rocm10-${gpu}`.";

  forGpuTargets =
    words:
    let
      choice = import ../../nix/lib/binary-gpus.nix lib words;
    in
    if choice.unshipped == [ ] then
      scopeOf choice.archive choice.gpus
    else
      unshipped (lib.head choice.unshipped);
in
lib.genAttrs table.scopeGpus unshipped
// lib.concatMapAttrs (
  family: gpus:
  { ${family} = scopeOf family gpus; } // lib.genAttrs gpus (gpu: scopeOf family [ gpu ])
) table.tarballs
// {
  inherit forGpuTargets release;
  multiarch = scopeOf "multiarch" table.shippedGpus;
}
