# nixpkgs' builders and fetchers, reduced to what the scope reader asks of a derivation:
#   __inputs   the attributes that reach the build. Its identity is the derivation's identity.
#   __fetcher  for a source, the name of its fetcher; `__inputs` then holds the fetcher's arguments.
lib:
let
  # Lists that mkDerivation sets even where a recipe does not.
  emptyLists = lib.genAttrs [
    "buildInputs"
    "nativeBuildInputs"
    "propagatedBuildInputs"
    "patches"
    "cmakeFlags"
    "configureFlags"
  ] (_: [ ]);

  derive =
    compiler: recipe:
    let
      attrs = recipe (attrs // { inherit finalPackage overrideAttrs; });
      overrideAttrs = change: derive compiler (lib.extends (lib.toExtension change) recipe);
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
      finalPackage =
        emptyLists
        // {
          name = "${attrs.pname}-${attrs.version}";
          meta = { };
          passthru = { };
        }
        // attrs
        // lib.genAttrs outputs (_: finalPackage)
        // attrs.passthru or { }
        // {
          inherit outputs overrideAttrs;
          type = "derivation";
          outPath = __outside "this is a store path" finalPackage;
          drvPath = finalPackage.outPath;
          __inputs = inputs;
        };
    in
    finalPackage;

  mkDerivationWith = compiler: recipe: derive compiler (lib.toFunction recipe);
in
rec {
  mkDerivation = mkDerivationWith null;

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
      arguments:
      mkDerivation (
        {
          name = "source";
        }
        // arguments
        // {
          passthru = __orElse (arguments.passthru or { }) { } // {
            __fetcher = name;
            rev = if arguments.tag or null == null then arguments.rev else "refs/tags/${arguments.tag}";
          };
        }
      )
    );

  # Marked apart from sources, since `update` has nothing to move in it.
  fetchpatch = arguments: mkDerivation (arguments // { passthru.__patch = true; });

  runCommand =
    name: attrs: buildCommand:
    mkDerivation ({ inherit name buildCommand; } // attrs);
}
