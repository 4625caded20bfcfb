{ lib, rocm }:
map
  (package: [
    (
      (package.override {
        buildTests = false;
        buildExamples = false;
        withDeprecatedKernels = false;
      }).drvPath == package.drvPath
    )
    (builtins.tryEval (package.override { buildExamples = true; }).drvPath).success
    (map
      (
        withDeprecatedKernels:
        lib.hasInfix "CK_BUILD_DEPRECATED 0" (package.override { inherit withDeprecatedKernels; }).postPatch
      )
      [
        false
        true
      ]
    )
  ])
  (
    with rocm.gfx1151;
    [
      composable_kernel
      composable_kernel_base
    ]
  )
