{ stdenv, llvmPackages_18 }:
stdenv.mkDerivation {
  pname = "old-arguments";
  version =
    (llvmPackages_18.clang.override (old: {
      inherit (old) bintools;
    })).version;
}
