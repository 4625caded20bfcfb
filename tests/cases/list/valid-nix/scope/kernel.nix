{ stdenv }:
stdenv.mkDerivation {
  pname = "kernel";
  version = stdenv.hostPlatform.parsed.kernel.name;
}
