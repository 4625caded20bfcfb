{ stdenv }:
let
  needs =
    buildInputs:
    stdenv.mkDerivation {
      name = "x";
      inherit buildInputs;
    };
  self = {
    a = needs [ self.b ];
    b = needs [ self.a ];
    c = needs [ self.a ];
    d = needs [ ];
  };
in
self
