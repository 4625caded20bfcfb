lib:
let
  table = import ./gpu-table.nix;
  packages = import ./package-names.nix lib;
  normalize = import ./gpu-names.nix {
    inherit lib;
    allGpuTargets = [
      "gfx942"
      "gfx1151"
      "gfx9999"
    ];
    gpuFamilies = {
      mine = [
        "gfx1151"
        "gfx942"
      ];
      gfx12 = [ "gfx1201" ];
    };
  };
  is = expr: expected: { inherit expr expected; };
  isRefused = words: is (builtins.tryEval (lib.deepSeq (normalize words) null)).success false;
in
{
  "a family expands, in any letter case" = is (normalize [ "GFX120x-ALL" ]) [
    "gfx1200"
    "gfx1201"
  ];
  "the scope's families add to the table's" = is (normalize [ "mine" ]) [
    "gfx942"
    "gfx1151"
  ];
  "the scope's families replace the table's" = is (normalize [ "gfx12" ]) [ "gfx1201" ];
  "the scope may have a GPU that the table lacks" = is (normalize [ "gfx9999" ]) [ "gfx9999" ];
  "features are dropped" = is (normalize [
    "gfx90a:sramecc+:xnack-"
    "gfx90a-xnack+"
  ]) [ "gfx90a" ];
  "the scope's GPUs come first, and the others are sorted" =
    is
      (normalize [
        "gfx908"
        "gfx1151"
        "gfx1030"
        "gfx942"
      ])
      [
        "gfx942"
        "gfx1151"
        "gfx1030"
        "gfx908"
      ];
  "an unknown GPU is refused" = isRefused [ "gfx1115" ];
  "an unknown feature is refused" = isRefused [ "gfx90a:xnack" ];
  "an empty list is refused" = isRefused [ ];
  "a string is refused" = isRefused "gfx1151";

  "`only` excludes a GPU that the table lacks" = is (lib.elem "gfx9999" (
    table.supportedBy.hipblaslt [ "gfx9999" ]
  )) false;
  "`except` allows it" = is (lib.intersectLists (table.supportedBy.rccl [ "gfx9999" ]) [
    "gfx1103"
    "gfx9999"
  ]) [ "gfx9999" ];
  "an archive has its GPUs" = is table.tarballs.gfx120X-all [
    "gfx1200"
    "gfx1201"
  ];
  "a GPU may have a generic target" =
    is
      (map table.genericOf [
        "gfx1151"
        "gfx90a"
        "gfx9999"
      ])
      [
        "gfx11-generic"
        null
        null
      ];

  "recipes include the reused ones, and no alias or set" =
    is
      (lib.intersectLists packages.recipes [
        "aotriton"
        "clr"
        "hsakmt"
        "llvm"
        "releases"
      ])
      [
        "aotriton"
        "clr"
      ];
  "a variant or an alias of an unpinned package cannot be built" =
    is
      (lib.intersectLists packages.buildable [
        "hsakmt"
        "mivisionx"
        "mivisionx-cpu"
        "mivisionx-hip"
        "rpp-cpu"
      ])
      [
        "hsakmt"
        "rpp-cpu"
      ];
}
