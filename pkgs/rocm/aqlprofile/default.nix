{
  stdenv,
  mkRocmPackage,
  clr,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "aqlprofile";
  nativeBuildInputs = [ clr ];
  buildInputs = [ clr ];
  compileFlags = [ "-DROCP_LD_AQLPROFILE=1" ];
  meta.description = "Makes the packets that start and read GPU counters";
}
