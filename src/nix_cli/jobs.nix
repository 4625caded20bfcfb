# Traces the derivations of a scope's attributes, or of its dependents. Nix cannot catch every error, so a run may stop after any `start`.
{
  nixpkgs,
  directory,
  scopeIn,
  patchOnly,
  # The fields of jobs.rs's `JobQuery`.
  request,
}:
let
  inherit (builtins) concatMap toJSON trace;
  attempt =
    fallback: value:
    let
      tried = builtins.tryEval (builtins.deepSeq value value);
    in
    if tried.success then tried.value else fallback;

  # As a flake or Hydra has it: without the user's overlays and config, and without the names that only throw.
  importNixpkgs =
    settings:
    let
      plain = {
        overlays = [ ];
        config = settings.config or { } // {
          allowAliases = false;
        };
      };
    in
    import nixpkgs (
      builtins.intersectAttrs (builtins.functionArgs (import nixpkgs)) plain
      // removeAttrs settings [ "config" ]
    );
  pkgs = importNixpkgs { };
  narrowed = whole: if request.gpu == null then whole else whole.${request.gpu};
  scope = narrowed (scopeIn importNixpkgs [ ] directory);

  list = builtins.fromJSON (builtins.readFile request.dependents);
  isList = builtins.match ".*\\.json" request.dependents != null;
  top =
    if request.dependents == null then
      scope
    else if isList then
      importNixpkgs {
        config.rocmSupport = true;
        overlays = [ (final: _: { rocmPackages = narrowed (final.callPackage directory { }); }) ];
      }
    else
      import request.dependents pkgs scope;
  names =
    if request.names != [ ] then
      request.names
    else if request.dependents != null && isList then
      builtins.filter (name: builtins.match "rocmPackages[^.]*\\..*" name == null) list.attrPaths
    else
      builtins.attrNames top;

  at =
    name:
    builtins.foldl' (set: key: set.${key}) top (
      builtins.filter builtins.isString (builtins.split "\\." name)
    );
  isDerivation = value: value.type or null == "derivation";

  # A package that is assembled from parts is compiled from its base.
  patchTrial =
    package:
    let
      compiled = package.base or package;
      attrs = compiled.drvAttrs;
      edits = toString (
        map (name: attrs.${name} or null) [
          "patches"
          "prePatch"
          "postPatch"
        ]
      );
      sources = builtins.filter (source: attempt false (source.outputHash or null != null)) (
        builtins.attrValues scope.sources or { }
      );
    in
    if attrs ? stdenv && builtins.match "[[:space:]]*" edits == null then
      (patchOnly { inherit pkgs sources; } compiled).drvPath
    else
      null;

  describe = package: {
    derivation = package.drvPath;
    outputs = builtins.listToAttrs (
      map (name: {
        inherit name;
        value = package.${name}.outPath or package.outPath;
      }) package.outputs or [ "out" ]
    );
    # Those that `nix build` takes.
    wanted =
      if package.outputSpecified or false then
        [ package.outputName ]
      else
        package.meta.outputsToInstall or [ package.outputName or "out" ];
    position = package.meta.position or null;
    patch_trial = if request.patch_trials then attempt null (patchTrial package) else null;
  };
  isChosen = request.names != [ ];
  jobsIn =
    name: value:
    let
      jobs =
        if !isDerivation value then
          if builtins.isAttrs value && value.recurseForDerivations or false == true then
            concatMap (member: jobsIn "${name}.${member}" value.${member}) (builtins.attrNames value)
          else if isChosen then
            [
              {
                inherit name;
                outcome = "no_package";
              }
            ]
          else
            [ ]
        else if !isChosen && !value.meta.available or true then
          [
            {
              inherit name;
              outcome = "unavailable";
            }
          ]
        else
          [
            {
              inherit name;
              outcome.found = describe value;
            }
          ];
    in
    attempt [
      {
        inherit name;
        outcome.failed = null;
      }
    ] jobs;

  left = builtins.genList (index: builtins.elemAt names (index + request.done)) (
    builtins.length names - request.done
  );
in
if request.explain != null then
  (describe (at request.explain)).derivation
else
  builtins.seq top (
    builtins.all (
      name:
      trace "rocm-scope start ${name}" (trace "rocm-scope found ${toJSON (jobsIn name (at name))}" true)
    ) left
  )
