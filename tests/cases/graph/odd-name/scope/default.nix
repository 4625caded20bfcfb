{ stdenv }:
let
  needs =
    buildInputs:
    stdenv.mkDerivation {
      name = "x";
      inherit buildInputs;
    };
  self = {
    "a\"]; -> \\" = needs [ ];
  };
in
self
