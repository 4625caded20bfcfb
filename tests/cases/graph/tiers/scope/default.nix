{ stdenv }:
let
  needs =
    buildInputs:
    stdenv.mkDerivation {
      name = "x";
      inherit buildInputs;
    };
  self = {
    a = needs [ ];
    b = needs [ self.a ];
    c = needs [
      self.a
      self.b
    ];
    d = needs [ self.alias ];
    e = needs [ ];
    alias = self.c;
  };
in
self
