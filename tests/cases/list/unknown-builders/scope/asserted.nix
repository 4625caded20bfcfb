{
  stdenv,
  util-linuxMinimal ? null,
}:
assert util-linuxMinimal != null;
stdenv.mkDerivation {
  pname = "f";
  version = "1";
}
