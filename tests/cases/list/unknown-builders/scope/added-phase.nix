{ resholve }:
(resholve.mkDerivation {
  pname = "b";
  version = "1";
}).overrideAttrs
  (old: {
    preFixup = "true;" + old.preFixup;
  })
