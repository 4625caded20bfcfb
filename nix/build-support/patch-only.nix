# From a package to a derivation that runs its unpack and patch phases, and whose output is an empty file.
# It needs none of the package's compilers and libraries.
{
  pkgs,
  # The downloads that a phase may read, beside the package's own source and patches.
  sources,
}:
let
  inherit (pkgs) lib;

  # The attributes that stdenv reads in the two phases.
  inputNames = [
    "patches"
    "src"
    "srcs"
  ];
  settingNames = [
    "__structuredAttrs"
    "dontMakeSourcesWritable"
    "dontPatch"
    "dontUnpack"
    "patchFlags"
    "sourceRoot"
  ];
  scriptNames = [
    "patchPhase"
    "postPatch"
    "postUnpack"
    "prePatch"
    "preUnpack"
    "setSourceRoot"
    "unpackCmd"
    "unpackPhase"
  ];
  # What a phase may run beside stdenv's programs, if its recipe has it as a native input.
  toolNames = [
    "perl"
    "python3"
    "unzip"
    "zstd"
  ];

  sourceDerivations = lib.catAttrs "drvPath" sources;
  # A file of the flake, one of `sources`, or a download under the name that nixpkgs' fetchers give.
  needsNoBuild =
    path:
    !lib.hasSuffix ".drv" path || lib.hasSuffix "-source.drv" path || lib.elem path sourceDerivations;
  # An edit may write a package's path into a file. The text stays, but Nix no longer builds that package.
  withoutPackages =
    value:
    let
      text = toString value;
      kept = lib.filterAttrs (path: _: needsNoBuild path) (builtins.getContext text);
    in
    if lib.isList value then
      map withoutPackages value
    else if lib.isString value || lib.isDerivation value then
      builtins.appendContext (builtins.unsafeDiscardStringContext text) kept
    else
      value;
in
package:
let
  attrs = package.drvAttrs;
  named = names: lib.filterAttrs (name: _: lib.elem name names) attrs;
  scripts = named scriptNames;

  code = toString (lib.attrValues scripts);
  isReadByScripts = name: _: lib.hasInfix "\$${name}" code || lib.hasInfix "\${${name}" code;
  # The others describe the real build, and this derivation has its own.
  variables = lib.filterAttrs isReadByScripts (
    removeAttrs (attrs // attrs.env or { }) [
      "args"
      "builder"
      "env"
      "name"
      "outputs"
      "stdenv"
      "system"
    ]
  );

  nativeNames = map lib.getName (lib.filter lib.isDerivation attrs.nativeBuildInputs);
in
pkgs.stdenvNoCC.mkDerivation (
  lib.mapAttrs (_: withoutPackages) (variables // named settingNames // scripts)
  // named inputNames
  // {
    name = "${lib.getName package}-patched";
    nativeBuildInputs = lib.attrVals (lib.intersectLists toolNames nativeNames) pkgs;
    phases = [
      "unpackPhase"
      "patchPhase"
      "installPhase"
    ];
    installPhase = ''touch "$out"'';
    # The source is here already, and is far larger than the result.
    preferLocalBuild = true;
  }
)
