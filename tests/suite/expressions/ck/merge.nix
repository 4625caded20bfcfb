{ lib, rocm }:
with rocm.gfx1151.composable_kernel.override { memoryMiB = 1234; };
[
  (toString disallowedReferences == toString (lib.attrValues parts))
  parts.part-02.outputs
  (lib.hasInfix "--memory-mib 1234" parts.part-02.buildPhase)
  (lib.isString records.drvPath)
]
