# What a derivation builds with and hands on to its dependents, as names without versions.
{ lib, ourNames }:
let
  # The parts of a store path's name that are the same in every release.
  nameOf =
    path:
    let
      fullName = lib.removeSuffix ".drv" (lib.substring 33 (-1) (baseNameOf path));
      inherit (builtins.parseDrvName (builtins.unsafeDiscardStringContext fullName)) name;
      module = lib.match "python3\\.[0-9]+-(.*)" name;
      plain = if module == null then name else "python-${lib.head module}";
    in
    ourNames.${plain} or plain;
  nameOfPackage = package: nameOf package.drvPath;

  packagesIn = value: lib.filter lib.isDerivation (lib.flatten value);
  listed = kinds: package: packagesIn (map (kind: package.drvAttrs.${kind} or [ ]) kinds);
  propagatedKinds = [
    "propagatedBuildInputs"
    "propagatedNativeBuildInputs"
  ];
  inputKinds = propagatedKinds ++ [
    "buildInputs"
    "depsBuildBuild"
    "nativeBuildInputs"
  ];

  # A Python environment stands for its interpreter and modules.
  unpack =
    input:
    if input ? paths && input ? python then
      [ input.python ] ++ lib.filter (part: part ? pythonModule) input.paths
    else
      [ input ];
  declared =
    package:
    lib.concatMap unpack (listed inputKinds package ++ packagesIn [ package.stdenv.cc or null ]);
  withPropagated =
    inputs:
    let
      nodes = map (input: {
        key = input.outPath;
        inherit input;
      });
    in
    map (node: node.input) (
      lib.genericClosure {
        startSet = nodes inputs;
        operator = node: nodes (listed propagatedKinds node.input);
      }
    );

  # The packages whose paths are in flags, variables and scripts.
  namedByPath =
    package:
    let
      rest = removeAttrs package.drvAttrs (
        inputKinds
        ++ [
          "args"
          "builder"
          "disallowedReferences"
          "disallowedRequisites"
          "outputChecks"
          "patches"
          "setupHook"
          "src"
          "stdenv"
        ]
      );
      paths = lib.attrNames (builtins.getContext (builtins.toJSON rest));
    in
    lib.remove "source" (map nameOf (lib.filter (lib.hasSuffix ".drv") paths));

  hasSetupHook = package: package.drvAttrs ? setupHook || package.drvAttrs ? setupHooks;
  # A package's own hook is a file, or is written by one of its phases.
  exports =
    package:
    let
      writesHook = script: lib.isString script && lib.hasInfix "nix-support/setup-hook" script;
      texts = [ package.setupHook.text or "" ] ++ lib.filter writesHook (lib.attrValues package.drvAttrs);
      found = builtins.split "export ([A-Z_]+)=" (
        builtins.unsafeDiscardStringContext (lib.concatLines texts)
      );
    in
    map (variable: "export ${variable}") (lib.concatLists (lib.filter lib.isList found));
  propagations = inputs: map (input: "propagated ${nameOfPackage input}") inputs;
in
{
  # Only an input's hook is run. A path will do for a package that has none.
  needs =
    package:
    let
      need = input: lib.optionalString (hasSetupHook input) "hook of " + nameOfPackage input;
    in
    map need (declared package)
    ++ namedByPath package
    ++ propagations (listed propagatedKinds package)
    ++ exports package;

  has =
    package:
    let
      inputs = map nameOfPackage (withPropagated (declared package));
    in
    inputs
    ++ map (name: "hook of ${name}") inputs
    ++ namedByPath package
    ++ propagations (withPropagated (listed propagatedKinds package))
    ++ exports package;
}
