{ rocm }:
let
  plain = rocm.gfx1151.composable_kernel;
  changed = plain.passthru.assembly.overrideAttrs { postInstall = "mine"; };
in
[
  (plain.assembly.drvPath == plain.drvPath)
  changed.postInstall
  (toString changed.partObjects == toString plain.partObjects)
]
