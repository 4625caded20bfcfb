{ stdenv, lib }:
stdenv.mkDerivation {
  pname = "first-match";
  version = lib.findFirst (version: version == "2") "1" [
    "2"
    (throw "never read")
  ];
}
