{
  lib,
  rocm,
  build,
}:
with build (finalAttrs: {
  pname = "rocblas";
  pyproject = true;
  version = "0.5";
  src = rocm.sources.half;
  sourceRoot = "own-${finalAttrs.version}";
  cmakeOptions.OPTION = true;
  cmakeFlags = [ "-DFLAG=1" ];
  compileFlags = [ "-O1" ];
  env.CXXFLAGS = "-g";
});
[
  version
  src.rocmPin
  sourceRoot
  (lib.last cmakeFlags)
  (lib.elem "-DOPTION=ON" cmakeFlags)
  CFLAGS
  CXXFLAGS
]
