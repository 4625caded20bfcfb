# mkRocmPackage: what ROCm's projects have in common. docs/recipes.md lists its attributes.
#
#   mkRocmPackage stdenv.mkDerivation { pname = "half"; … }
{
  lib,
  cmake,
  sources,
}:
let
  cmakeOption =
    name: value:
    "-D${name}=${
      if lib.isBool value then
        (if value then "ON" else "OFF")
      else if lib.isList value then
        lib.concatStringsSep ";" value
      else
        toString value
    }";
  # nixpkgs makes these absolute, and ROCm's cmake would put the prefix in front once more.
  installDirs = {
    CMAKE_INSTALL_BINDIR = "bin";
    CMAKE_INSTALL_INCLUDEDIR = "include";
    CMAKE_INSTALL_LIBDIR = "lib";
    CMAKE_INSTALL_LIBEXECDIR = "libexec";
  };
  cmakeAttrs =
    attrs:
    let
      flagsWith =
        defaults:
        lib.mapAttrsToList cmakeOption (defaults // attrs.cmakeOptions or { }) ++ attrs.cmakeFlags or [ ];
    in
    if attrs.useCmake or true then
      {
        nativeBuildInputs = [ cmake ] ++ attrs.nativeBuildInputs or [ ];
        cmakeFlags = flagsWith installDirs;
      }
    else
      # A build tool may run cmake itself.
      lib.optionalAttrs (attrs ? cmakeOptions) { cmakeFlags = flagsWith { }; };

  # ROCm's clang has no wrapper, so a build input alone does not make its headers visible.
  compileEnv =
    attrs:
    let
      flags =
        map (package: "-isystem ${lib.getDev package}/include") attrs.includes or [ ]
        ++ attrs.compileFlags or [ ];
      withOwn = variable: flags ++ lib.optional (attrs ? env.${variable}) attrs.env.${variable};
    in
    lib.optionalAttrs (flags != [ ]) (
      lib.genAttrs [ "CFLAGS" "CXXFLAGS" ] (variable: toString (withOwn variable))
    );

  editCommand =
    edit:
    "substituteInPlace ${
      lib.escapeShellArgs [
        edit.file
        "--replace-fail"
        edit.from
        edit.to
      ]
    }";
  patchCommands =
    { edits, scripts, ... }:
    map editCommand edits
    ++ lib.optional (scripts != [ ]) "patchShebangs --build ${lib.escapeShellArgs scripts}";

  # The directory that unpacking makes. A path has no `name`, and a flake input is always `source`.
  unpackedName = src: src.name or (if builtins.isPath src then baseNameOf src else "source");

  refuseOptions = import ./refuse-options.nix lib;

  extendDrvArgs =
    finalAttrs: attrs:
    let
      pinName = attrs.pin or attrs.pname;
      # A recipe that brings its own source needs no pin.
      hasPin = attrs ? pin || !(attrs ? src) || sources ? ${pinName};
      source =
        sources.${pinName}
          or (throw "sources.json has no pin `${pinName}`. Add one, or give the recipe a `src` and a `version`.");
      root = attrs.root or (if hasPin then source.pin.root or null else null);
    in
    cmakeAttrs attrs
    // lib.optionalAttrs (attrs ? unsupportedOptions) {
      unsupportedOptions = refuseOptions attrs.pname attrs.unsupportedOptions;
    }
    // {
      version = attrs.version or source.pin.version;
      src = attrs.src or source;
      sourceRoot =
        attrs.sourceRoot or (if root == null then null else "${unpackedName finalAttrs.src}/${root}");

      postPatch = lib.concatLines (
        patchCommands finalAttrs.passthru ++ lib.optional (attrs.postPatch or null != null) attrs.postPatch
      );
      env = attrs.env or { } // compileEnv attrs;

      passthru = {
        edits = attrs.edits or [ ];
        scripts = attrs.scripts or [ ];
      }
      // lib.optionalAttrs hasPin { inherit (source) updateScript; }
      // attrs.passthru or { };

      meta = {
        license = lib.licenses.mit;
        platforms = [ "x86_64-linux" ];
      }
      // lib.optionalAttrs hasPin {
        homepage = "https://github.com/${source.pin.owner}/${source.pin.repo}";
      }
      // attrs.meta or { };
    };
in
mkDerivation:
lib.extendMkDerivation {
  constructDrv = mkDerivation;
  excludeDrvArgNames = [
    "cmakeOptions"
    "compileFlags"
    "edits"
    "includes"
    "pin"
    "root"
    "scripts"
    "useCmake"
  ];
  inherit extendDrvArgs;
}
