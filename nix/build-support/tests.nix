# The builders, on a mkDerivation that gives back its attributes.
lib:
let
  sourceOf = name: {
    name = "source";
    updateScript = [ name ];
    pin = {
      version = "1";
      owner = "ROCm";
      repo = name;
      root = "projects/${name}";
    };
  };
  sources = lib.genAttrs [ "half" "hipblaslt" "hipsparselt" "rccl" ] sourceOf;
  mkRocmPackage = import ./builder.nix {
    inherit lib sources;
    cmake = "cmake";
  };
  mkGpuPackage = import ./gpu-builder.nix {
    inherit lib mkRocmPackage sources;
    clr = {
      outPath = "/clr";
      gpuTargets = [
        "gfx1030"
        "gfx1103"
      ];
      gpuArchSuffix = "-suffix";
      normalizeGpuTargets = lib.id;
    };
    rocm-cmake = "rocm-cmake";
  };
  plain = attrs: mkRocmPackage lib.fix ({ pname = "half"; } // attrs);
  forGpus = attrs: mkGpuPackage lib.fix ({ pname = "half"; } // attrs);
  gpusOf =
    attrs: with forGpus attrs; [
      passthru.gpuTargets
      gpuTargetList
    ];
  option = name: package: lib.findFirst (lib.hasPrefix "-D${name}=") null package.cmakeFlags;

  is = expr: expected: { inherit expr expected; };
  throws = value: is (builtins.tryEval (lib.deepSeq value null)).success false;
in
{
  "the pin gives the version, the root and the home page" =
    is
      (with plain { }; [
        version
        sourceRoot
        meta.homepage
      ])
      [
        "1"
        "source/projects/half"
        "https://github.com/ROCm/half"
      ];
  "a recipe with its own source needs no pin" =
    is
      (plain {
        pname = "mine";
        src = ./parts;
        root = "below";
      }).sourceRoot
      "parts/below";
  "any other recipe needs one" = throws (plain { pname = "mine"; }).version;
  "options become flags, before the recipe's own" =
    is
      (plain {
        useCmake = false;
        cmakeOptions = {
          A = true;
          B = false;
          C = [
            "x"
            "y"
          ];
          D = 1;
        };
        cmakeFlags = [ "-DE=e" ];
      }).cmakeFlags
      [
        "-DA=ON"
        "-DB=OFF"
        "-DC=x;y"
        "-DD=1"
        "-DE=e"
      ];
  "an option replaces a default" = is (option "CMAKE_INSTALL_LIBDIR" (plain {
    cmakeOptions.CMAKE_INSTALL_LIBDIR = "lib64";
  })) "-DCMAKE_INSTALL_LIBDIR=lib64";
  "includes and flags come before the recipe's own" =
    is
      (plain {
        includes = [ { outPath = "/zlib"; } ];
        compileFlags = [ "-O1" ];
        env.CXXFLAGS = "-g";
      }).env
      {
        CFLAGS = "-isystem /zlib/include -O1";
        CXXFLAGS = "-isystem /zlib/include -O1 -g";
      };
  "edits are quoted, and come before scripts and postPatch" =
    is
      (plain {
        edits = [
          {
            file = "f";
            from = "a b";
            to = "$c";
          }
        ];
        scripts = [ "s" ];
        postPatch = "last";
      }).postPatch
      "substituteInPlace f --replace-fail 'a b' '$c'\npatchShebangs --build s\nlast\n";
  "an unsupported option that is off changes nothing" =
    is (plain { unsupportedOptions.buildDocs = false; }).unsupportedOptions
      null;
  "one that is on throws" =
    throws
      (plain { unsupportedOptions.buildDocs = true; }).unsupportedOptions;

  "the GPUs are in the name, and not in the pin's" =
    is
      (with forGpus { }; [
        pname
        src.pin.repo
      ])
      [
        "half-suffix"
        "half"
      ];
  "an empty list means the scope's GPUs" = is (gpusOf { gpuTargets = [ ]; }) [
    [
      "gfx1030"
      "gfx1103"
    ]
    "gfx1030 gfx1103"
  ];
  "the table takes out GPUs" = is (gpusOf { pname = "hipblaslt"; }) [
    [ "gfx1103" ]
    "gfx1103"
  ];
  "the table is asked for the pin" = is (gpusOf { pin = "rccl"; }) [
    [ "gfx1030" ]
    "gfx1030"
  ];
  "the recipe's list wins over the table" =
    is
      (gpusOf {
        pname = "rccl";
        supportedGpus = [ "gfx1103" ];
      })
      [
        [ "gfx1103" ]
        "gfx1103"
      ];
  "with no supported GPU the first stands in" = is (gpusOf { pname = "hipsparselt"; }) [
    [ ]
    "gfx942"
  ];
  "or the recipe's choice" =
    is
      (gpusOf {
        pname = "hipsparselt";
        standInGpu = "gfx950";
      })
      [
        [ ]
        "gfx950"
      ];
  "a recipe that supports none must choose" = throws (gpusOf {
    supportedGpus = [ ];
  });
  "host-only options apply only then" =
    is
      (map
        (
          pname:
          option "DEVICE" (forGpus {
            inherit pname;
            cmakeOptions.DEVICE = true;
            hostOnlyOptions.DEVICE = false;
          })
        )
        [
          "hipblaslt"
          "hipsparselt"
        ]
      )
      [
        "-DDEVICE=ON"
        "-DDEVICE=OFF"
      ];
  "the recipe chooses the variables for the list" =
    is
      (map
        (
          name:
          option name (forGpus {
            gpuVariables = [ "ARCHS" ];
          })
        )
        [
          "ARCHS"
          "GPU_TARGETS"
        ]
      )
      [
        "-DARCHS=gfx1030;gfx1103"
        null
      ];
}
