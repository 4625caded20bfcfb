# The part of nixpkgs' `lib` that package sets use. Any other helper is unknown.
let
  inherit (builtins)
    attrNames
    concatLists
    concatMap
    concatStringsSep
    elem
    elemAt
    filter
    foldl'
    genList
    head
    isAttrs
    isList
    length
    listToAttrs
    mapAttrs
    match
    replaceStrings
    splitVersion
    stringLength
    substring
    tail
    ;

  lib = __outside "only nixpkgs' own `lib` has it" null // builtins // helpers;

  isLambda = builtins.isFunction;
  characters = text: genList (index: substring index 1 text) (stringLength text);
  lowerCase = characters "abcdefghijklmnopqrstuvwxyz";
  upperCase = characters "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  slice =
    start: end: list:
    genList (index: elemAt list (start + index)) (if end > start then end - start else 0);
  second = _: value: value;
  # Which output is taken makes no difference to what depends on what.
  anyOutput = package: package;

  helpers = rec {
    attrsets = lib;
    customisation = lib;
    fixedPoints = lib;
    lists = lib;
    strings = lib;
    trivial = lib;

    # Functions
    id = value: value;
    const = value: _: value;
    flip =
      function: a: b:
      function b a;
    pipe = foldl' (value: step: step value);
    fix =
      function:
      let
        result = function result;
      in
      result;
    extends =
      overlay: base: final:
      let
        prev = base final;
      in
      prev // overlay final prev;
    composeExtensions =
      first: next: final: prev:
      let
        added = first final prev;
      in
      added // next final (prev // added);
    composeManyExtensions = foldl' composeExtensions (_: _: { });
    isFunction = value: isLambda value || __orElse (value ? __functor) false;
    functionArgs =
      function:
      if function ? __functor then
        function.__functionArgs or (functionArgs (function.__functor function))
      else
        builtins.functionArgs function;
    toFunction = value: if isFunction value then value else _: value;
    toExtension =
      change: final: prev:
      if !isFunction change then
        change
      else if isFunction (change prev) then
        change final prev
      else
        change prev;

    # Calling packages
    makeOverridable = overridableFrom null null;
    callPackageWith =
      available: recipe: overrides:
      let
        file = if __orElse (isFunction recipe) false then null else __recipePath recipe;
        function = if file == null then recipe else import recipe;
        formals = functionArgs function // genAttrs (__optionalPackages function) (_: false);
      in
      if isFunction function then
        overridableFrom file null function (__argumentsFrom formals available // overrides)
      else
        function;
    extendMkDerivation =
      {
        constructDrv,
        excludeDrvArgNames ? [ ],
        extendDrvArgs,
        transformDrv ? id,
        ...
      }:
      let
        extend = finalAttrs: attrs: removeAttrs attrs excludeDrvArgNames // extendDrvArgs finalAttrs attrs;
      in
      {
        inherit
          constructDrv
          excludeDrvArgNames
          extendDrvArgs
          transformDrv
          ;
        __functor =
          _: recipe:
          transformDrv (constructDrv (finalAttrs: extend finalAttrs (toFunction recipe finalAttrs)));
      };
    makeScope =
      newScope: members:
      let
        self = members self // {
          newScope = extra: newScope (self // extra);
          callPackage = newScope self;
          overrideScope = overlay: makeScope newScope (extends overlay members);
          packages = members;
        };
      in
      self;

    makeScopeWithSplicing =
      _: newScope: _: _: extra: f:
      makeScopeWithSplicing' { inherit newScope; } { inherit extra f; };
    makeScopeWithSplicing' =
      { newScope, ... }:
      {
        f,
        extra ? _: { },
        ...
      }:
      makeScope (members: newScope (extra members // members)) f;
    makeExtensible =
      members:
      fix (self: members self // { extend = overlay: makeExtensible (extends overlay members); });
    packagesFromDirectoryRecursive =
      { callPackage, directory, ... }@arguments:
      let
        member =
          name: kind:
          if kind == "directory" then
            { ${name} = packagesFromDirectoryRecursive (arguments // { directory = directory + "/${name}"; }); }
          else
            optionalAttrs (hasSuffix ".nix" name) {
              ${removeSuffix ".nix" name} = callPackage (directory + "/${name}") { };
            };
        members = callPackage: packagesFromDirectoryRecursive { inherit callPackage directory; };
      in
      if builtins.pathExists (directory + "/package.nix") then
        callPackage (directory + "/package.nix") { }
      else if arguments ? newScope then
        recurseIntoAttrs (makeScope arguments.newScope (self: members self.callPackage))
      else
        concatMapAttrs member (builtins.readDir directory);

    # Checks
    warn = second;
    warnIf = _: second;
    warnOnInstantiate = second;
    throwIf = failed: message: if failed then throw message else id;
    throwIfNot = holds: throwIf (!holds);
    assertMsg = holds: message: holds || throw message;

    # Values
    defaultTo = default: value: if value == null then default else value;
    boolToString = truth: if truth then "true" else "false";
    min = a: b: if b < a then b else a;
    max = a: b: if a < b then b else a;
    mod = a: b: a - a / b * b;
    importJSON = file: builtins.fromJSON (builtins.readFile file);
    importTOML = file: fromTOML (builtins.readFile file);
    fakeHash = "sha256-${concatStrings (genList (_: "A") 43)}=";
    fakeSha256 = concatStrings (genList (_: "0") 64);

    # Lists
    singleton = item: [ item ];
    optional = wanted: item: optionals wanted [ item ];
    optionals = wanted: items: if wanted then items else [ ];
    toList = value: if isList value then value else [ value ];
    flatten = value: if isList value then concatMap flatten value else [ value ];
    forEach = flip map;
    foldl = foldl';
    foldr =
      step: start: list:
      if list == [ ] then start else step (head list) (foldr step start (tail list));
    imap0 = function: list: genList (index: function index (elemAt list index)) (length list);
    imap1 = function: imap0 (index: function (index + 1));
    range = first: last: genList (index: first + index) (max 0 (last - first + 1));
    reverseList = list: imap1 (position: _: elemAt list (length list - position)) list;
    take = count: list: slice 0 (min count (length list)) list;
    drop = count: list: slice count (length list) list;
    init = list: take (length list - 1) list;
    last = list: elemAt list (length list - 1);
    count = test: list: length (filter test list);
    findFirst =
      test: default: list:
      foldr (item: later: if test item then item else later) default list;
    remove = unwanted: filter (item: item != unwanted);
    unique = foldl' (seen: item: seen ++ optional (!elem item seen) item) [ ];
    intersectLists = allowed: filter (item: elem item allowed);
    subtractLists = unwanted: filter (item: !elem item unwanted);

    # Sets
    nameValuePair = name: value: { inherit name value; };
    optionalAttrs = __optionalAttrs;
    mapAttrsToList = function: set: builtins.attrValues (mapAttrs function set);
    mapAttrs' = function: set: listToAttrs (mapAttrsToList function set);
    concatMapAttrs = function: set: mergeAttrsList (mapAttrsToList function set);
    mergeAttrsList = foldl' (merged: set: merged // set) { };
    filterAttrs = test: set: removeAttrs set (filter (name: !test name set.${name}) (attrNames set));
    genAttrs = __genAttrs;
    getAttrs = names: set: genAttrs names (name: set.${name});
    attrVals = names: set: map (name: set.${name}) names;
    getAttrFromPath = path: set: foldl' (inner: name: inner.${name}) set path;
    hasAttrByPath =
      path: set: path == [ ] || set ? ${head path} && hasAttrByPath (tail path) set.${head path};
    attrByPath =
      path: default: set:
      if hasAttrByPath path set then getAttrFromPath path set else default;
    setAttrByPath = path: value: foldr (name: inner: { ${name} = inner; }) value path;
    recursiveUpdate =
      old: new:
      old
      // mapAttrs (
        name: value:
        if old ? ${name} && isAttrs old.${name} && isAttrs value then
          recursiveUpdate old.${name} value
        else
          value
      ) new;
    recurseIntoAttrs = set: set // { recurseForDerivations = true; };
    dontRecurseIntoAttrs = set: set // { recurseForDerivations = false; };

    # Packages
    isDerivation = value: value.type or null == "derivation";
    getOutput = _: anyOutput;
    getBin = anyOutput;
    getDev = anyOutput;
    getInclude = anyOutput;
    getLib = anyOutput;

    # Strings
    optionalString = wanted: text: if wanted then text else "";
    concatStrings = concatStringsSep "";
    concatMapStrings = concatMapStringsSep "";
    concatMapStringsSep =
      separator: function: list:
      concatStringsSep separator (map function list);
    concatLines = concatMapStrings (line: "${line}\n");
    hasPrefix = prefix: text: substring 0 (stringLength prefix) text == prefix;
    hasSuffix =
      suffix: text: substring (max 0 (stringLength text - stringLength suffix)) (-1) text == suffix;
    hasInfix = infix: text: infix == "" || replaceStrings [ infix ] [ "" ] "${text}" != "${text}";
    removePrefix =
      prefix: text: if hasPrefix prefix text then substring (stringLength prefix) (-1) text else text;
    removeSuffix =
      suffix: text:
      if hasSuffix suffix text then substring 0 (stringLength text - stringLength suffix) text else text;
    trim = text: head (defaultTo [ "" ] (match "[ \t\r\n]*(.*[^ \t\r\n])[ \t\r\n]*" text));
    fileContents = file: removeSuffix "\n" (builtins.readFile file);
    escape = special: replaceStrings special (map (character: "\\${character}") special);
    escapeRegex = escape (characters "\\[{()^$?*+|.");
    escapeShellArg =
      value:
      if match "[[:alnum:],._+:@%/-]+" (toString value) == null then
        "'${replaceStrings [ "'" ] [ "'\\''" ] (toString value)}'"
      else
        toString value;
    escapeShellArgs = concatMapStringsSep " " escapeShellArg;
    splitString =
      separator: text: filter builtins.isString (builtins.split (escapeRegex separator) (toString text));
    toLower = replaceStrings upperCase lowerCase;
    toUpper = replaceStrings lowerCase upperCase;
    toInt =
      text:
      let
        number = builtins.fromJSON text;
      in
      if builtins.isInt number then number else throw "`${text}` is no integer";
    fixedWidthString =
      width: filler: text:
      if stringLength text < width then fixedWidthString width filler (filler + text) else text;
    fixedWidthNumber = width: number: fixedWidthString width "0" (toString number);
    cmakeOptionType =
      type: name: value:
      "-D${name}:${toUpper type}=${value}";
    cmakeFeature = name: value: "-D${name}:STRING=${value}";
    cmakeBool = name: truth: "-D${name}:BOOL=${if truth then "TRUE" else "FALSE"}";

    # Versions
    versionOlder = a: b: builtins.compareVersions a b < 0;
    versionAtLeast = a: b: !versionOlder a b;
    versions = {
      inherit splitVersion;
      major = version: elemAt (splitVersion version) 0;
      minor = version: elemAt (splitVersion version) 1;
      patch = version: elemAt (splitVersion version) 2;
      majorMinor = version: concatStringsSep "." (take 2 (splitVersion version));
      pad =
        size: version:
        let
          numbers = head (match "([^-]*).*" version);
          padded = concatLists [
            (splitVersion numbers)
            (genList (_: "0") size)
          ];
        in
        concatStringsSep "." (take size padded) + removePrefix numbers version;
    };
  };

  # For the scope reader, `override.file` is a package's recipe, and `__origin` what it is an override of.
  overridableFrom =
    file: origin: function: arguments:
    let
      result = function arguments;
      again = overridableFrom file (if isAttrs result then overridable else null);
      override = {
        inherit file arguments;
        __functor = _: change: again function (arguments // helpers.toFunction change arguments);
      };
      overridable = result // {
        inherit override;
        ${if origin == null then null else "__origin"} = origin;
        ${if __known result ? overrideAttrs then "overrideAttrs" else null} =
          change: again (later: (function later).overrideAttrs change) arguments;
      };
    in
    if isLambda result then
      {
        inherit override;
        __functor = _: result;
      }
    else if isAttrs result then
      overridable
    else
      result;
in
lib
