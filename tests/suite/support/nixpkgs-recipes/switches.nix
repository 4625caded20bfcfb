# What each Boolean argument of nixpkgs' recipe does to a member of pairs.nix.
{ lib }:
{
  ours,
  theirs,
  switches,
}:
let
  # `llvm` is a set of packages, which all end up in its toolchain.
  instantiate =
    package: arguments:
    let
      result = package.override arguments;
    in
    result.drvPath or result.rocm-toolchain.drvPath;

  probe = package: rec {
    atDefaults = instantiate package switches;
    flipped = lib.mapAttrs (
      name: default: instantiate package (switches // { ${name} = !default; })
    ) switches;
    effectOf =
      name:
      if !(builtins.tryEval flipped.${name}).success then
        "throws"
      else if flipped.${name} == atDefaults then
        "same"
      else
        "differs";
  };
  our = probe ours;
  their = probe theirs;

  describe = name: default: {
    inherit default;
    ours = our.effectOf name;
    isIgnored = our.effectOf name == "same" && their.effectOf name != "same";
  };
in
{
  inherit (our) flipped;
  flips = builtins.seq our.atDefaults (lib.mapAttrs describe switches);
}
