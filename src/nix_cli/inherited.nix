# The patches of some derivations of a scope, as files and as the arguments of fetchpatch.
{
  overlays = [
    (
      _: prev:
      let
        telling =
          name: version: arguments:
          prev.${name} arguments
          // {
            toldArguments = arguments // {
              inherit version;
            };
          };
      in
      {
        fetchpatch = telling "fetchpatch" 1;
        fetchpatch2 = telling "fetchpatch2" 2;
      }
    )
  ];

  patchesAt =
    scope: path:
    let
      isFile = value: builtins.isPath value || builtins.isString value;
      wanted = {
        excludes = [ ];
        extraPrefix = null;
        hash = null;
        includes = [ ];
        name = null;
        relative = null;
        revert = false;
        stripLen = 0;
        url = "";
        version = 1;
      };
      isPlain =
        arguments: arguments ? url && !(arguments ? decode || arguments ? hunks || arguments ? postFetch);
      describe =
        patch:
        if isFile patch then
          { file = toString patch; }
        else if isPlain patch.toldArguments or { } then
          { fetched = wanted // builtins.intersectAttrs wanted patch.toldArguments; }
        # replaceVars: its values are store paths, which a patch adds and never looks for.
        else if
          isFile patch.src or null && builtins.match "(.*-)?${patch.name}" (baseNameOf patch.src) != null
        then
          { file = toString patch.src; }
        else
          { built = patch.name; };
    in
    map describe (builtins.foldl' (set: name: set.${name}) scope path).patches;
}
