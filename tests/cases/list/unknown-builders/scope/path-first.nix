{ edk2 }:
edk2.mkDerivation "Shell.dsc" (finalAttrs: {
  pname = "c";
  version = "1";
  name = finalAttrs.pname;
})
