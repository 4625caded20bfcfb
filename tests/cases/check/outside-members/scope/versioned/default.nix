{ stdenv, rocmPackages_6 }:
stdenv.mkDerivation {
  pname = "versioned";
  version = "1.0";
  buildInputs = [ rocmPackages_6.half ];
}
