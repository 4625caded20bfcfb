# mkRocmPackage: what ROCm's projects have in common. docs/recipes.md lists its attributes.
#
#   mkRocmPackage stdenv.mkDerivation { pname = "half"; … }
{
  lib,
  cmake,
  sources,
}:

mkDerivation: recipe:
mkDerivation (
  finalAttrs:
  let
    attrs = lib.toFunction recipe finalAttrs;
    source = sources.${attrs.pin or attrs.pname};
    root = attrs.root or source.pin.root or null;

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
    cmakeAttrs = lib.optionalAttrs (attrs.useCmake or true) {
      nativeBuildInputs = [ cmake ] ++ attrs.nativeBuildInputs or [ ];
      cmakeFlags = lib.mapAttrsToList cmakeOption (installDirs // attrs.cmakeOptions or { });
    };

    # ROCm's clang has no wrapper, so a build input alone does not make its headers visible.
    compileFlags =
      map (package: "-isystem ${lib.getDev package}/include") attrs.includes or [ ]
      ++ attrs.compileFlags or [ ];
    compileEnv = lib.optionalAttrs (compileFlags != [ ]) (
      lib.genAttrs [ "CFLAGS" "CXXFLAGS" ] (_: toString compileFlags)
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
    scripts = finalAttrs.passthru.scripts;
  in
  removeAttrs attrs [
    "cmakeOptions"
    "compileFlags"
    "edits"
    "includes"
    "pin"
    "root"
    "scripts"
    "useCmake"
  ]
  // cmakeAttrs
  // {
    inherit (source.pin) version;
    src = source;
    sourceRoot = if root == null then null else "${finalAttrs.src.name}/${root}";

    postPatch = lib.concatLines (
      map editCommand finalAttrs.passthru.edits
      ++ lib.optional (scripts != [ ]) "patchShebangs --build ${lib.escapeShellArgs scripts}"
      ++ lib.optional (attrs ? postPatch) attrs.postPatch
    );
    env = compileEnv // attrs.env or { };

    passthru = {
      inherit (source) updateScript;
      edits = attrs.edits or [ ];
      scripts = attrs.scripts or [ ];
    }
    // attrs.passthru or { };

    meta = {
      homepage = "https://github.com/${source.pin.owner}/${source.pin.repo}";
      license = lib.licenses.mit;
      platforms = [ "x86_64-linux" ];
    }
    // attrs.meta or { };
  }
)
