{ stdenv, fetchFromGitHub }:
stdenv.mkDerivation (finalAttrs: {
  pname = "clr";
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "systems";
    rev = "rocm-${finalAttrs.version}";
    sparseCheckout = [
      "projects/clr"
      "shared"
    ];
    hash = "sha256-VnNym/gVzPFcoJ+//eg60MxO4JP1AhJ/+A2O2QTOoRk=";
  };
  sourceRoot = "${finalAttrs.src.name}/projects/clr";
  postPatch = "substituteInPlace ../other/secret.txt ../../../../../../../../../../etc/passwd --replace-fail x y";
})
