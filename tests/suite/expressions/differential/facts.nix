# Traces what `list` reports of each attribute. Nix cannot catch every error, so a run may stop after any name.
{
  nixpkgs,
  scope,
  names,
  instantiate,
}:
let
  pkgs = import nixpkgs {
    config.allowUnfree = true;
    overlays = [ ];
  };
  inherit (pkgs) lib;
  members = pkgs.callPackage scope { };
  text = value: if builtins.isString value then value else null;

  factsOf = package: {
    # A stdenv builds packages, and is none.
    is_package = lib.isDerivation package && !(package ? mkDerivation);
    version = text (package.version or null);
    owner = text (package.src.owner or null);
    repo = text (package.src.repo or null);
    rev = lib.mapNullable (lib.removePrefix "refs/tags/") (text (package.src.rev or null));
    hash = text (package.src.outputHash or null);
    submodules = package.src.fetchSubmodules or null;
    derivation = if instantiate then package.drvPath else null;
  };
  report =
    name:
    let
      facts = builtins.tryEval (builtins.toJSON (factsOf members.${name}));
    in
    builtins.trace "start ${name}" (
      !facts.success || builtins.trace "facts ${name} ${facts.value}" true
    );
in
lib.all report names
