# From a list of GPU targets and families, as people write it, to plain processor names.
{
  lib,
  # The scope's own, which may be newer than the table.
  allGpuTargets,
  gpuFamilies,
}:
let
  table = import ./gpu-table.nix;
  families = table.families // gpuFamilies;
  meanings = lib.genAttrs (table.targets ++ allGpuTargets) lib.singleton // families;
  byLowerCase = lib.mapAttrs' (name: lib.nameValuePair (lib.toLower name)) meanings;
  # Code that is built without a feature runs in both of its modes, so features are dropped.
  features = [
    "xnack+"
    "xnack-"
    "sramecc+"
    "sramecc-"
  ];

  suggestion =
    word:
    let
      wanted = if lib.hasPrefix "gfx" word then word else "gfx${word}";
      swappedAt =
        index:
        lib.substring 0 index wanted
        + lib.substring (index + 1) 1 wanted
        + lib.substring index 1 wanted
        + lib.substring (index + 2) (-1) wanted;
      swaps = lib.genList swappedAt (lib.stringLength wanted - 1);
      # Two swapped letters are one typo, and a likelier one than a wrong letter.
      distance = name: if lib.elem name swaps then 0 else lib.strings.levenshtein wanted name;
      ranked = map (name: {
        inherit name;
        distance = distance (lib.toLower name);
      }) (lib.attrNames meanings);
      best = lib.head (lib.sortOn (candidate: candidate.distance) ranked);
      isClose = best.distance <= (lib.stringLength wanted + 2) / 3;
    in
    if isClose then "; did you mean `${best.name}`?" else ".";

  expand =
    word:
    let
      # File names spell the mode with a hyphen.
      parts = lib.splitString ":" (lib.replaceStrings [ "-xnack" ] [ ":xnack" ] (lib.toLower word));
      name = lib.head parts;
      unknownFeatures = lib.subtractLists features (lib.tail parts);
    in
    if unknownFeatures != [ ] then
      throw "`${word}` has the unknown feature `${lib.head unknownFeatures}`; there are ${lib.concatStringsSep ", " features}."
    else
      meanings.${name} or byLowerCase.${name}
        or (throw "`${word}` is not a known GPU target or family${suggestion name}");

  # One spelling for each set of GPUs, so that equal sets give equal derivations.
  inScopeOrder =
    targets:
    lib.intersectLists targets allGpuTargets
    ++ lib.sort lib.lessThan (lib.subtractLists allGpuTargets targets);
in
words:
if !lib.isList words || !lib.all lib.isString words then
  throw ''GPU targets are a list of strings, such as [ "gfx1151" ].''
else if words == [ ] then
  throw "The list of GPU targets is empty."
else
  inScopeOrder (lib.unique (lib.concatMap expand words))
