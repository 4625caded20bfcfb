{
  stdenv,
  fetchFromGitHub,
  rustPlatform,
}:
stdenv.mkDerivation (finalAttrs: {
  pname = "vendored";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "vendored";
    tag = "rocm-${finalAttrs.version}";
    hash = "sha256-QVMh0fqn7IosOt/Rdz5V25CHNy2/XuxpsaFK+aUIMBs=";
  };
  cargoDeps = rustPlatform.fetchCargoVendor {
    inherit (finalAttrs) src;
    hash = "sha256-BLcIEh6mcNFXfPkqfhZB/PYIh1kFMTj/919AE/PnqMk=";
  };
})
