# The bare driver. The one to use is in clr, which wraps it with its paths.
{
  stdenv,
  mkRocmPackage,
  lsb-release,
}:

mkRocmPackage stdenv.mkDerivation {
  pname = "hipcc";
  pin = "llvm";
  root = "amd/hipcc";

  edits = [
    {
      file = "src/hipBin_amd.h";
      from = "/usr/bin/lsb_release";
      to = "${lsb-release}/bin/lsb_release";
    }
  ];

  # Upstream installs the programs twice.
  postInstall = ''
    rm -rf "$out/hip/bin"
    mkdir -p "$out/hip"
    ln -s ../bin "$out/hip/bin"
  '';

  meta.description = "Compiler driver for HIP";
}
