{
  stdenv,
  fetchFromGitHub,
  fetchpatch,
}:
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
  patches = [
    ./clean.patch
    # Sent upstream.
    ./merged.patch # since May
    ./broken.patch
    ./shifted.patch
    ./second.patch
    (fetchpatch {
      name = "remote.patch";
      url = "https://github.com/ROCm/systems/commit/rocm-7.3.0.patch";
      relative = "projects/clr";
      includes = [ "new.txt" ];
      hash = "sha256-nibB1oxUYjPVRG0VHn98PBSYkBDtzUbNUfZbhgIMPMc=";
    })
  ];
})
