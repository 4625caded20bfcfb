# The attributes of the source scope's packages, read from its data files. Learning them from the scope
# would evaluate every recipe, and then an error in one would break whatever needs the list.
lib:
let
  directory = ../../pkgs/rocm;
  settings = lib.importTOML (directory + "/scope.toml");
  inherit (lib.importJSON (directory + "/sources.json")) pins;
  aliases = settings.aliases or { };

  isRecipe =
    name: type: type == "directory" && builtins.pathExists (directory + "/${name}/default.nix");
  ownRecipes = lib.attrNames (lib.filterAttrs isRecipe (builtins.readDir directory));

  # A variant, such as mivisionx-cpu, has no pin of its own and is named after the one that it shares.
  usesPin = name: pin: name == pin || (!pins ? ${name} && lib.hasPrefix "${pin}-" name);
  unpinned = lib.attrNames (lib.filterAttrs (_: pin: pin.hash or null == null) pins);
  isPinned = name: !lib.any (usesPin aliases.${name} or name) unpinned;
in
rec {
  # `llvm` is left out, since it is a set of packages.
  recipes = lib.remove "llvm" ownRecipes ++ lib.attrNames settings.reused or { };

  buildable = lib.subtractLists [
    # The enormous builds that shards and parts replace.
    "composable_kernel_base"
    "hipblaslt_base"
    "rocblas_base"
    # A stdenv is nothing to install.
    "rocmClangStdenv"
    "stdenv"
  ] (lib.filter isPinned (recipes ++ lib.attrNames aliases));
}
