# nixpkgs' builders and fetchers, reduced to what the scope reader asks of a derivation:
#   __inputs   the attributes that reach the build. Its identity is the derivation's identity.
#   __fetcher  for a source, the name of its fetcher; `__inputs` then holds the fetcher's arguments.
lib:
let
  inherit (builtins) attrNames mapAttrs;
  inherit (lib) genAttrs toFunction;

  # Lists that mkDerivation sets even where a recipe does not.
  emptyLists = genAttrs [
    "buildInputs"
    "nativeBuildInputs"
    "propagatedBuildInputs"
    "patches"
    "cmakeFlags"
    "configureFlags"
  ] (_: [ ]);

  # A function, since an unknown remembers the place that first asked for it.
  fromBuilder = _: __outside "nixpkgs' builder sets it" null;
  # What else mkDerivation always sets.
  alwaysSet = genAttrs [
    "__ignoreNulls"
    "__structuredAttrs"
    "all"
    "args"
    "builder"
    "depsBuildBuild"
    "depsBuildBuildPropagated"
    "depsBuildTarget"
    "depsBuildTargetPropagated"
    "depsHostHost"
    "depsHostHostPropagated"
    "depsTargetTarget"
    "depsTargetTargetPropagated"
    "doCheck"
    "doInstallCheck"
    "drvAttrs"
    "inputDerivation"
    "mesonFlags"
    "outputName"
    "propagatedNativeBuildInputs"
    "stdenv"
    "strictDeps"
    "system"
    "userHook"
  ] (_: null);

  derive =
    compiler: origin: recipe:
    let
      attrs = recipe (attrs // { inherit finalPackage overrideAttrs; });
      overrideAttrs = change: derive compiler finalPackage (lib.extends (lib.toExtension change) recipe);
      inputs =
        removeAttrs attrs [
          "meta"
          "passthru"
        ]
        // {
          inherit compiler;
        };
      outputs = __orElse (attrs.outputs or [ "out" ]) [
        "out"
        "dev"
        "lib"
      ];
      passthru = attrs.passthru or { };
      # What is unknown of passthru is taken to add attributes, and to replace none.
      finalPackage =
        removeAttrs passthru (attrNames (__known passthru))
        // mapAttrs (_: fromBuilder) alwaysSet
        // emptyLists
        // {
          name = "${attrs.pname}-${attrs.version}";
        }
        // attrs
        // genAttrs outputs (_: finalPackage)
        // __known passthru
        // {
          inherit outputs overrideAttrs passthru;
          meta = fromBuilder { } // attrs.meta or { };
          type = "derivation";
          outPath = __outside "this is a store path" finalPackage;
          drvPath = finalPackage.outPath;
          __inputs = inputs;
          ${if origin == null then null else "__origin"} = origin;
        };
    in
    finalPackage;

  mkDerivationWith = compiler: recipe: derive compiler null (toFunction recipe);
  # For a builder that adds attributes of its own to the result.
  withOpenPassthru =
    attrs: marks: attrs // { passthru = fromBuilder { } // __known (attrs.passthru or { }) // marks; };
  withMore = attrs: marks: mkDerivation (withOpenPassthru attrs marks);
  mkDerivation = mkDerivationWith null;
in
{
  inherit mkDerivation;

  # That of a set which may be no stdenv: resholve's adds attributes, and edk2's takes a path first.
  unknownMkDerivation =
    original: recipe:
    if builtins.isAttrs recipe || builtins.isFunction recipe then
      mkDerivationWith original (finalAttrs: original // toFunction recipe finalAttrs)
    else
      original recipe;

  # One that adds to a recipe's attributes, as those of Python, Rust and Go do.
  languageBuilder =
    builder:
    builder
    // {
      __functor =
        _: recipe:
        mkDerivation (
          finalAttrs:
          let
            attrs = toFunction recipe finalAttrs;
          in
          # Only its name tells that it takes a set.
          builder // (if builtins.isAttrs attrs then withOpenPassthru attrs { } else { })
        );
    };

  stdenvWith =
    platform: cc:
    __outside "it comes from nixpkgs' stdenv" cc
    // {
      inherit cc;
      inherit (platform) system;
      buildPlatform = platform;
      hostPlatform = platform;
      targetPlatform = platform;
      mkDerivation = mkDerivationWith cc;
    };

  fetcher =
    name:
    lib.makeOverridable (
      given:
      let
        arguments = if builtins.isFunction given then given (fromBuilder { } // arguments) else given;
      in
      withMore ({ name = "source"; } // arguments) {
        __fetcher = name;
        rev =
          if arguments.tag or null == null then
            arguments.rev or (fromBuilder { })
          else
            "refs/tags/${arguments.tag}";
      }
    );

  # Marked apart from sources, since `update` has nothing to move in it.
  fetchpatch = version: arguments: withMore arguments { __patch = version; };

  applyPatches = arguments: withMore arguments { __appliesPatches = true; };

  join = recipe: mkDerivation (finalAttrs: withOpenPassthru (toFunction recipe finalAttrs) { });

  runCommand =
    name: attrs: buildCommand:
    withMore ({ inherit name buildCommand; } // attrs) { };
}
